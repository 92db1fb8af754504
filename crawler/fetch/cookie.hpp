// One cookie, and the rules of RFC 6265 for it. libcurl's engine is not used, since it can neither bound a
// jar, nor tell the user's cookies from a server's, nor say what has changed.
#pragma once

#include <cstdint>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>

#include "frontier/url/url_view.hpp"
#include "storage/key.hpp"

namespace seine {

constexpr std::size_t longest_cookie = 4096;  // its name and value: section 6.1

// A request, as far as cookies depend on it. It borrows the texts.
struct CookieOrigin {
  // `host` stands in for the URL's, as a Host header does.
  explicit CookieOrigin(UrlView, std::string_view host = {});

  std::string_view name;
  std::string_view path;
  bool secure;  // https, or this machine
};

struct Cookie {
  std::string name;
  std::string value;
  std::string domain;
  std::string path;
  bool subdomains = false;
  bool secure = false;
  std::int64_t expires = 0;   // in seconds since 1970; 0 for never
  std::uint64_t created = 0;  // these two count up within a jar
  std::uint64_t last_use = 0;
  bool echo = false;  // the server only repeats the user's value, which is not stored
  Key replaces;       // the digest of the pair in the user's Cookie header that it takes the place of

  void fields(auto& io) {
    io(name, value, domain, path, subdomains, secure, expires, created, last_use, echo, replaces);
  }
  bool operator==(const Cookie&) const = default;

  // Whether a jar holds only one of the two: section 5.3, step 11.
  bool same_as(const Cookie& other) const {
    return name == other.name && domain == other.domain && path == other.path;
  }
  bool has_expired(std::time_t now) const { return expires != 0 && expires <= now; }
  // Section 5.4, step 1.
  bool goes_to(const CookieOrigin&, std::time_t now) const;
  // Whether an insecure origin could put `other` in its place: RFC 6265bis, "Storage Model".
  bool is_overlaid_by(const Cookie& other) const;
};

// Sections 5.2 and 5.3. Nothing if a browser would ignore it.
std::optional<Cookie> parse_set_cookie(std::string_view header, const CookieOrigin&, std::time_t now);
// A line in Netscape's format that has all seven fields.
Cookie parse_cookie_line(std::string_view line);

}  // namespace seine
