// The URL standard's "basic URL parser" (section 4.4) for http and https. It writes the canonical
// form as it reads, and keeps no parts.
#include "frontier/url/canonical.hpp"

#include <array>
#include <charconv>
#include <cstring>

#include "base/ascii.hpp"
#include "frontier/url/byte_set.hpp"
#include "frontier/url/host_parser.hpp"
#include "frontier/url/percent.hpp"

namespace seine {
namespace {

using ascii::npos;

constexpr ByteSet scheme_bytes = digits_and_letters.with("+-.");
constexpr ByteSet slashes("/\\");
constexpr ByteSet authority_ends = slashes.with("?");
// RFC 3986, sections 2.3, 3.3 and 3.4. Browsers escape "'" in a query.
constexpr ByteSet unreserved = digits_and_letters.with("-._~");
constexpr ByteSet segment_bytes = unreserved.with("!$&'()*+,;=:@");
constexpr ByteSet query_bytes = unreserved.with("!$&()*+,;=:@/?");

bool starts_with_slash(std::string_view text) { return !text.empty() && slashes.has(text.front()); }

// True for most paths and queries that are canonical as they stand, and for no others.
bool is_plain_target(std::string_view text) {
  // Up to "%", "'", "<" and ">", "[" to "^" and all from "{" on, and "`".
  const auto needs_care = [](auto byte) {
    return (byte < '&') | (byte == '\'') | ((byte | 2) == '>') | (((byte | ' ') > 'z') & (byte != '_')) |
           (byte == '`');
  };
  return !any_byte(text, needs_care) && !text.starts_with('.') && text.find("/.") == npos;
}

// A URL being written, on the stack. What does not fit is dropped, and remembered as an overflow.
class UrlWriter {
 public:
  bool overflowed() const { return overflowed_; }
  std::string_view text() const { return {bytes_.data(), size_}; }

  void put(std::string_view piece) {
    if (piece.size() > bytes_.size() - size_) {
      overflowed_ = true;
    } else if (!piece.empty()) {
      std::memcpy(bytes_.data() + size_, piece.data(), piece.size());
      size_ += piece.size();
    }
  }

  // Writes the path and the query in `rest`. The text so far ends with a "/"; the first one of the
  // path is at `root`.
  void put_target(std::string_view rest, std::size_t root) {
    if (is_plain_target(rest)) return put(rest);
    for (bool more = true; more && !overflowed_;) {
      const std::size_t segment = size_;
      put_while(segment_bytes, rest);
      while (!rest.empty() && !authority_ends.has(rest.front())) {
        put_escaped(rest);
        put_while(segment_bytes, rest);
      }
      more = starts_with_slash(rest);
      if (more) rest.remove_prefix(1);
      if (!remove_dot_segment(segment, root) && more) put("/");
    }
    put_query(rest);
  }

  // `rest` is empty or starts with its "?".
  void put_query(std::string_view rest) {
    while (!rest.empty() && !overflowed_) {
      put_while(query_bytes, rest);
      if (!rest.empty()) put_escaped(rest);
    }
  }

 private:
  // Runs are short, so copying while testing beats a call to memcpy. It stops where the room ends, and the
  // next put() overflows.
  void put_while(const ByteSet& plain, std::string_view& rest) {
    const std::string_view source = rest.substr(0, bytes_.size() - size_);
    char* const target = bytes_.data() + size_;
    std::size_t length = 0;
    for (; length < source.size() && plain.has(source[length]); ++length) target[length] = source[length];
    size_ += length;
    rest.remove_prefix(length);
  }

  // Takes one escape from `rest`, or one byte that needs an escape.
  void put_escaped(std::string_view& rest) {
    const int escaped = percent::escaped_byte(rest);
    const char byte = escaped < 0 ? rest.front() : static_cast<char>(escaped);
    rest.remove_prefix(escaped < 0 ? 1 : 3);
    if (unreserved.has(byte)) {
      put({&byte, 1});
    } else {
      put({percent::escape(byte).data(), 3});
    }
  }

  // "%2e" is "." by now, so the standard's other spellings of a dot segment need no test.
  bool remove_dot_segment(std::size_t start, std::size_t root) {
    const std::size_t length = size_ - start;
    if (length == 0 || length > 2 || bytes_[start] != '.' || bytes_[size_ - 1] != '.') return false;
    size_ = start;
    if (length == 2 && start - 1 > root) size_ = text().rfind('/', start - 2) + 1;
    return true;
  }

  std::array<char, max_url_length> bytes_;
  std::size_t size_ = 0;
  bool overflowed_ = false;
};

constexpr auto is_tab_or_newline = [](auto byte) { return (byte == '\t') | (byte == '\n') | (byte == '\r'); };

// What counts of `input`: not the controls and spaces around it, its fragment, its tabs and its line
// breaks. The result lies in `input` or in `storage`.
std::string_view significant_part(std::string_view input, std::string& storage) {
  const auto is_padding = [](char c) { return static_cast<unsigned char>(c) <= ' '; };
  while (!input.empty() && is_padding(input.front())) input.remove_prefix(1);
  while (!input.empty() && is_padding(input.back())) input.remove_suffix(1);
  input = input.substr(0, input.find('#'));
  if (!any_byte(input, is_tab_or_newline)) return input;
  storage = input;
  std::erase_if(storage, is_tab_or_newline);
  return storage;
}

enum class Scheme { none, http, https, other };

Scheme take_scheme(std::string_view& rest) {
  if (rest.empty() || !ascii::is_letter(rest.front())) return Scheme::none;
  const std::string_view name = rest.substr(0, scheme_bytes.span(rest));
  if (name.size() == rest.size() || rest[name.size()] != ':') return Scheme::none;
  rest.remove_prefix(name.size() + 1);
  if (ascii::same(name, "https")) return Scheme::https;
  return ascii::same(name, "http") ? Scheme::http : Scheme::other;
}

struct Authority {
  std::string_view credentials;
  std::string_view host;
  std::string_view port;
};

Authority take_authority(std::string_view& rest) {
  rest.remove_prefix(slashes.span(rest));
  Authority parts;
  parts.host = rest.substr(0, authority_ends.span_outside(rest));
  rest.remove_prefix(parts.host.size());
  if (parts.host.find('@') != npos) {
    parts.credentials = parts.host.substr(0, parts.host.rfind('@'));
    parts.host.remove_prefix(parts.credentials.size() + 1);
  }
  const std::size_t colon = parts.host.find(':', parts.host.starts_with('[') ? parts.host.find(']') : 0);
  if (colon != npos) {
    parts.port = parts.host.substr(colon + 1);
    parts.host = parts.host.substr(0, colon);
  }
  return parts;
}

bool put_port(std::string_view digits, Scheme scheme, UrlWriter& url) {
  if (digits.empty()) return true;
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), port);
  if (error != std::errc() || end != digits.data() + digits.size()) return false;
  if (port != (scheme == Scheme::https ? 443 : 80)) {
    url.put(":");
    url.put(digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 1)));
  }
  return true;
}

// Writes what follows an origin: `rest` is empty or starts with a slash or a "?".
void put_from_root(std::string_view rest, UrlWriter& url) {
  const std::size_t root = url.text().size();
  url.put("/");
  url.put_target(rest.substr(starts_with_slash(rest) ? 1 : 0), root);
}

UrlError put_absolute(Scheme scheme, std::string_view rest, UrlWriter& url) {
  const Authority authority = take_authority(rest);
  if (authority.host.size() > max_url_length) return UrlError::too_long;
  std::string storage;
  const std::string_view host = canonical_host(authority.host, storage);
  if (host.empty()) return UrlError::invalid;
  url.put(scheme == Scheme::https ? "https://" : "http://");
  url.put(host);
  if (!put_port(authority.port, scheme, url)) return UrlError::invalid;
  put_from_root(rest, url);
  return UrlError::none;
}

void put_relative(std::string_view rest, const UrlView& base, UrlWriter& url) {
  if (rest.empty()) {
    url.put(base.without_route());
  } else if (starts_with_slash(rest)) {
    url.put(base.origin());
    put_from_root(rest, url);
  } else {
    const std::string_view without_query = base.without_route().substr(0, base.text().find('?'));
    if (rest.front() == '?') {
      url.put(without_query);
      url.put_query(rest);
    } else {
      url.put(without_query.substr(0, without_query.rfind('/') + 1));
      url.put_target(rest, base.origin().size());
    }
  }
}

UrlError put_resolved(std::string_view rest, const UrlView* base, UrlWriter& url) {
  const Scheme scheme = take_scheme(rest);
  if (scheme == Scheme::other) return UrlError::other_scheme;
  if (base == nullptr) return scheme == Scheme::none ? UrlError::invalid : put_absolute(scheme, rest, url);

  // "http:page" is relative on an http page, and names the host "page" on an https one.
  const Scheme base_scheme = base->secure() ? Scheme::https : Scheme::http;
  if (scheme != Scheme::none && scheme != base_scheme) return put_absolute(scheme, rest, url);
  if (slashes.span(rest) >= 2) return put_absolute(base_scheme, rest, url);
  put_relative(rest, *base, url);
  return UrlError::none;
}

}  // namespace

UrlError append_canonical(std::string_view input, const UrlView* base, std::string& out) {
  std::string storage;
  UrlWriter url;
  const UrlError error = put_resolved(significant_part(input, storage), base, url);
  if (error != UrlError::none) return error;
  if (url.overflowed()) return UrlError::too_long;
  out.append(url.text());
  return UrlError::none;
}

std::optional<std::string> canonical_url(std::string_view input, const UrlView* base) {
  std::string url;
  if (append_canonical(input, base, url) != UrlError::none) return std::nullopt;
  return url;
}

std::optional<std::pair<std::string, std::string>> url_credentials(std::string_view absolute_url) {
  std::string storage;
  std::string_view rest = significant_part(absolute_url, storage);
  const Scheme scheme = take_scheme(rest);
  if (scheme != Scheme::http && scheme != Scheme::https) return std::nullopt;
  std::string_view password = take_authority(rest).credentials;
  const std::string_view user = ascii::take_until(password, ':');
  if (user.empty() && password.empty()) return std::nullopt;
  return std::pair(percent::decode(user), percent::decode(password));
}

}  // namespace seine
