#include "crawler/fetch/cookie.hpp"

#include <curl/curl.h>

#include <algorithm>
#include <charconv>

#include "base/ascii.hpp"
#include "frontier/url/host_name.hpp"

namespace seine {
namespace {

constexpr std::size_t longest_attribute = 1024;  // RFC 6265bis, "The Set-Cookie Header Field"
constexpr std::int64_t long_ago = 1;

// Section 5.1.3
bool domain_matches(std::string_view name, std::string_view domain) {
  if (name.size() <= domain.size()) return name == domain;
  return name.ends_with(domain) && name[name.size() - domain.size() - 1] == '.' && !is_address(name);
}

// Section 5.1.4
bool path_matches(std::string_view path, std::string_view start) {
  return path.starts_with(start) &&
         (path.size() == start.size() || start.ends_with('/') || path[start.size()] == '/');
}

std::string_view default_path(std::string_view path) {
  return path.substr(0, std::max<std::size_t>(path.rfind('/'), 1));
}

// A cookie file has the same path with or without its closing slash, by the program that wrote it.
std::string_view bare_path(std::string_view path) {
  return path.size() > 1 && path.ends_with('/') ? path.substr(0, path.size() - 1) : path;
}

std::string bare_domain(std::string_view domain) {
  if (domain.starts_with('.')) domain.remove_prefix(1);
  if (domain.ends_with('.')) domain.remove_suffix(1);
  return ascii::lower(domain);
}

std::optional<std::int64_t> expiry_of_max_age(std::string_view text, std::time_t now) {
  constexpr std::int64_t a_century = 100LL * 365 * 86400;
  std::int64_t seconds = text.starts_with('-') ? 0 : a_century;  // what a number out of range leaves
  if (text.empty() || std::from_chars(text.begin(), text.end(), seconds).ptr != text.end()) return {};
  return seconds <= 0 ? long_ago : now + std::min(seconds, a_century);
}

// RFC 6265bis, "Cookie Name Prefixes"
bool keeps_its_prefix(const Cookie& cookie) {
  if (ascii::starts_with(cookie.name, "__Host-"))
    return cookie.secure && !cookie.subdomains && cookie.path == "/";
  return cookie.secure || !ascii::starts_with(cookie.name, "__Secure-");
}

}  // namespace

CookieOrigin::CookieOrigin(UrlView url, std::string_view host)
    : name(host.empty() ? url.name() : UrlView::name_of(host)), path(url.path()), secure(url.secure()) {
  if (name.ends_with('.')) name.remove_suffix(1);
  secure = secure || name == "localhost" || name == "127.0.0.1" || name == "[::1]";
}

bool Cookie::goes_to(const CookieOrigin& origin, std::time_t now) const {
  return !has_expired(now) && (origin.secure || !secure) && path_matches(origin.path, path) &&
         (subdomains ? domain_matches(origin.name, domain) : origin.name == domain);
}

bool Cookie::is_overlaid_by(const Cookie& other) const {
  return secure && name == other.name && path_matches(other.path, path) &&
         (domain_matches(domain, other.domain) || domain_matches(other.domain, domain));
}

std::optional<Cookie> parse_set_cookie(std::string_view header, const CookieOrigin& origin, std::time_t now) {
  if (std::ranges::any_of(header, [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7F; }))
    return {};
  std::string_view pair = ascii::take_until(header, ';');
  if (pair.find('=') == ascii::npos) return {};
  Cookie cookie{.name = std::string(ascii::trim(ascii::take_until(pair, '=')))};
  cookie.value = ascii::trim(pair);
  if (cookie.name.empty() || cookie.name.size() + cookie.value.size() > longest_cookie) return {};

  std::optional<std::int64_t> by_max_age;
  while (!header.empty()) {
    std::string_view value = ascii::take_until(header, ';');
    const std::string_view attribute = ascii::trim(ascii::take_until(value, '='));
    value = ascii::trim(value);
    if (value.size() > longest_attribute) continue;
    if (ascii::same(attribute, "Domain") && !value.empty()) {
      cookie.domain = bare_domain(value);
    } else if (ascii::same(attribute, "Path")) {
      cookie.path = value.starts_with('/') ? bare_path(value) : "";
    } else if (ascii::same(attribute, "Secure")) {
      cookie.secure = true;
    } else if (ascii::same(attribute, "Max-Age")) {
      if (const auto expiry = expiry_of_max_age(value, now)) by_max_age = expiry;
    } else if (ascii::same(attribute, "Expires")) {
      if (const std::time_t date = curl_getdate(std::string(value).c_str(), nullptr); date != -1)
        cookie.expires = std::max<std::int64_t>(date, long_ago);
    }
  }
  cookie.expires = by_max_age.value_or(cookie.expires);
  if (cookie.path.empty()) cookie.path = default_path(origin.path);
  cookie.subdomains = !cookie.domain.empty();
  if (!cookie.subdomains) {
    cookie.domain = origin.name;
  } else if (!domain_matches(origin.name, cookie.domain) ||
             cookie.domain.size() < registered_domain(origin.name).size()) {  // a public suffix
    return {};
  }
  if ((cookie.secure && !origin.secure) || !keeps_its_prefix(cookie)) return {};
  return cookie;
}

Cookie parse_cookie_line(std::string_view line) {
  constexpr std::string_view http_only = "#HttpOnly_";
  if (line.starts_with(http_only)) line.remove_prefix(http_only.size());
  const auto next = [&] { return ascii::take_until(line, '\t'); };
  Cookie cookie;
  cookie.domain = bare_domain(next());
  cookie.subdomains = ascii::same(next(), "TRUE");
  cookie.path = bare_path(next());
  cookie.secure = ascii::same(next(), "TRUE");
  const std::string_view expiry = next();
  std::from_chars(expiry.begin(), expiry.end(), cookie.expires);
  cookie.name = next();
  cookie.value = next();
  return cookie;
}

}  // namespace seine
