#include "crawler/fetch/cookie_jars.hpp"

#include <algorithm>

#include "frontier/url/host_name.hpp"

namespace seine {
namespace {

constexpr std::size_t bytes_of_a_jar = 160;

}  // namespace

CookieJars::CookieJars(const std::vector<std::string>& lines, CookieStore* store, std::size_t most_bytes)
    : store_(store), jars_(most_bytes) {
  for (const std::string& line : lines) {
    Cookie cookie = parse_cookie_line(line);
    if (cookie.domain.empty()) continue;
    std::vector<Cookie>& cookies = from_file_[std::string(registered_domain(cookie.domain))];
    std::erase_if(cookies, [&](const Cookie& earlier) { return earlier.same_as(cookie); });
    cookies.push_back(std::move(cookie));
  }
}

std::string CookieJars::header(const CookieOrigin& origin, std::string_view given) {
  return jar_of(registered_domain(origin.name)).header(origin, given, std::time(nullptr));
}

void CookieJars::set(std::span<const std::string> set_cookies, const CookieOrigin& origin,
                     std::string_view given) {
  const std::string_view site = registered_domain(origin.name);
  CookieJar& jar = jar_of(site);
  const std::time_t now = std::time(nullptr);
  bool changed = false;
  for (const std::string& header : set_cookies) changed |= jar.set(header, origin, given, now);
  if (!changed) return;
  if (store_ != nullptr) store_->put(jar.record());
  jars_.put(site, bytes_of_a_jar + jar.bytes());
}

CookieJar& CookieJars::jar_of(std::string_view site) {
  if (CookieJar* jar = jars_.find(site)) return *jar;
  const auto given = from_file_.find(std::string(site));
  CookieJar jar(
      store_ != nullptr ? store_->get(site) : JarRecord(),
      given != from_file_.end() ? std::span<const Cookie>(given->second) : std::span<const Cookie>());
  CookieJar& place = jars_.put(site, bytes_of_a_jar + jar.bytes());
  return place = std::move(jar);
}

}  // namespace seine
