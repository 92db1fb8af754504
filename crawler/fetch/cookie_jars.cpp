#include "crawler/fetch/cookie_jars.hpp"

#include "frontier/url/host_name.hpp"

namespace seine {
namespace {

constexpr std::size_t bytes_of_a_jar = 160;

}  // namespace

CookieJars::CookieJars(const std::vector<std::string>& lines, CookieStore* store, std::size_t most_idle_bytes)
    : store_(store), idle_(most_idle_bytes) {
  for (const std::string& line : lines) {
    Cookie cookie = parse_cookie_line(line);
    if (cookie.domain.empty()) continue;
    std::vector<Cookie>& cookies = from_file_[std::string(registered_domain(cookie.domain))];
    std::erase_if(cookies, [&](const Cookie& earlier) { return earlier.same_as(cookie); });
    cookies.push_back(std::move(cookie));
  }
}

SiteCookies& CookieJars::acquire(std::string_view site) {
  auto used = in_use_.find(site);
  if (used == in_use_.end()) {
    SiteCookies cookies;
    cookies.store_ = store_;
    if (CookieJar* jar = idle_.find(site)) {
      cookies.jar_ = std::move(*jar);
      idle_.erase(site);
    } else {
      const auto given = from_file_.find(std::string(site));
      cookies.jar_ = CookieJar(store_ != nullptr ? store_->get(site) : JarRecord(),
                               given != from_file_.end() ? given->second : std::span<const Cookie>());
    }
    used = in_use_.emplace(site, std::move(cookies)).first;
  }
  ++used->second.users_;
  return used->second;
}

void CookieJars::release(std::string_view site) {
  if (store_ != nullptr) store_->sync_if_full();
  const auto used = in_use_.find(site);
  if (--used->second.users_ > 0) return;
  CookieJar& place = idle_.put(site, bytes_of_a_jar + used->second.jar_.bytes());
  place = std::move(used->second.jar_);
  in_use_.erase(used);
}

std::string SiteCookies::header(const CookieOrigin& origin, std::string_view given) {
  return jar_.header(origin, given, std::time(nullptr));
}

void SiteCookies::set(std::span<const std::string> set_cookies, const CookieOrigin& origin,
                      std::string_view given) {
  const std::time_t now = std::time(nullptr);
  bool changed = false;
  for (const std::string& header : set_cookies) changed |= jar_.set(header, origin, given, now);
  if (changed && store_ != nullptr) store_->put(jar_.record());
}

}  // namespace seine
