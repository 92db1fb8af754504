#include "crawler/parse/http_head.hpp"

#include <charconv>

#include "base/ascii.hpp"
#include "base/parse_number.hpp"
#include "frontier/url/byte_set.hpp"

namespace seine {
namespace {

std::string_view take_line(std::string_view& rest) {
  std::string_view line = ascii::take_until(rest, '\n');
  while (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

}  // namespace

std::vector<std::string> last_head(std::string_view heads) {
  std::vector<std::string> lines;
  bool ended = true;
  while (!heads.empty()) {
    const std::string_view line = take_line(heads);
    if (ascii::trim(line).empty()) {
      ended = ended || line.empty();
    } else if (ended) {
      ended = !ascii::starts_with(line, "HTTP/");
      if (!ended) lines.assign(1, std::string(line));
    } else if (!ascii::is_space(line.front())) {
      lines.emplace_back(line);
    } else if (lines.size() > 1) {
      lines.back().append(" ").append(ascii::trim(line));  // a folded line: RFC 9112 section 5.2
    }
  }
  return lines;
}

bool is_token(std::string_view name) {
  static constexpr ByteSet token_bytes = digits_and_letters.with("-!#$%&'*+.^_`|~");
  return !name.empty() && token_bytes.span(name) == name.size();
}

Field split_field(std::string_view line) {
  const std::size_t colon = line.find(':');
  if (colon == ascii::npos) return {};
  return {ascii::trim(line.substr(0, colon)), ascii::trim(line.substr(colon + 1))};
}

Framing framing_of(int status, std::span<const std::string> lines) {
  if (!has_body(status)) return {.length = 0};
  Framing framing;
  for (const std::string& line : lines) {
    auto [name, values] = split_field(line);
    const bool is_length = ascii::same(name, "Content-Length");
    if (!is_length && !ascii::same(name, "Transfer-Encoding")) continue;
    framing.transfer_encoding |= !is_length;
    while (!values.empty()) {
      const std::string_view value = ascii::trim(ascii::take_until(values, ','));
      if (!is_length) {
        framing.chunked |= ascii::same(value, "chunked");
      } else if (const auto length = parse_number<std::uint64_t>(value)) {
        framing.conflicting |= framing.length.value_or(*length) != *length;
        framing.length = length;
      }
    }
  }
  return framing.chunked ? Framing{.chunked = true, .transfer_encoding = true} : framing;
}

std::size_t head_length(std::string_view message) {
  const std::size_t end = message.find("\r\n\r\n");
  return end == std::string_view::npos ? message.size() : end + 4;
}

std::string field_of(std::string_view head, std::string_view name) {
  std::string values;
  while (!head.empty()) {
    std::string_view line = take_line(head);
    if (!ascii::same(ascii::take_until(line, ':'), name)) continue;
    values.append(values.empty() ? "" : ", ").append(ascii::trim(line));
  }
  return values;
}

int status_of(std::string_view head) {
  ascii::take_until(head, ' ');
  head = ascii::trim(head);
  int status = 0;
  std::from_chars(head.data(), head.data() + head.size(), status);
  return status;
}

}  // namespace seine
