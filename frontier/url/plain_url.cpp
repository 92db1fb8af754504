#include "frontier/url/plain_url.hpp"

#include "frontier/url/byte_set.hpp"
#include "frontier/url/canonical.hpp"

namespace seine {
namespace {

using Vector = signed char __attribute__((vector_size(16)));

constexpr ByteSet host_bytes = digits_and_lower_case.with("-.");

Vector vector_at(std::string_view text, std::size_t offset) {
  Vector bytes;
  std::memcpy(&bytes, text.data() + offset, sizeof bytes);
  return bytes;
}

// Whether any byte but the first might be escaped, unescaped or dropped, or might begin a dot segment.
// `text` is longer than a vector. A byte beyond ASCII is negative.
bool has_unusual_byte(std::string_view text) {
  const auto test_at = [&](std::size_t offset) {
    const Vector before = vector_at(text, offset);
    const Vector byte = vector_at(text, offset + 1);
    return (byte <= '#') | (byte == '%') | (byte == '\'') | (byte == '<') | (byte == '>') |
           ((byte >= '[') & (byte <= '`') & (byte != '_')) | ((byte >= '{') & (byte != '~')) |
           ((before == '/') & (byte == '.'));
  };
  const std::size_t last = text.size() - 1 - sizeof(Vector);
  auto found = test_at(last);
  for (std::size_t offset = 0; offset < last; offset += sizeof(Vector)) found |= test_at(offset);
  std::array<std::uint64_t, 2> halves{};
  std::memcpy(halves.data(), &found, sizeof halves);
  return (halves[0] | halves[1]) != 0;
}

// A host whose last label begins with a digit may be an IPv4 address, which has many spellings.
bool starts_with_plain_host(std::string_view rest) {
  const std::string_view host = rest.substr(0, host_bytes.span(rest));
  if (host.size() == rest.size() || rest[host.size()] != '/') return false;
  const std::string_view last_label = host.substr(host.rfind('.') + 1);
  return !last_label.empty() && last_label.front() >= 'a';
}

}  // namespace

bool is_plainly_canonical(std::string_view url) {
  if (url.size() <= sizeof(Vector) || url.size() > max_url_length) return false;
  const std::size_t host = url.starts_with("https://") ? 8 : url.starts_with("http://") ? 7 : 0;
  return host > 0 && !has_unusual_byte(url) && starts_with_plain_host(url.substr(host));
}

}  // namespace seine
