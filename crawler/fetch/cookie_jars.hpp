#pragma once

#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/lru_cache.hpp"
#include "crawler/fetch/cookie_jar.hpp"
#include "crawler/fetch/cookie_store.hpp"

namespace seine {

// The cookies of one site, for one thread at a time. It never waits for the disk.
class SiteCookies {
 public:
  // The value of a request's one Cookie header. `given` is the user's, or empty.
  std::string header(const CookieOrigin&, std::string_view given);
  // Takes the Set-Cookie headers of the reply to such a request. Each change goes to the store.
  void set(std::span<const std::string> set_cookies, const CookieOrigin&, std::string_view given);

 private:
  friend class CookieJars;
  CookieJar jar_;
  CookieStore* store_ = nullptr;
  std::size_t users_ = 0;
};

// A jar for each registered domain, so that no request searches the cookies of other sites. Only the jars of
// the latest sites are in memory. For one thread, which may have to wait for the store.
class CookieJars {
 public:
  // `lines` are those of a cookie file. Without a `store`, a jar that leaves memory is lost.
  CookieJars(const std::vector<std::string>& lines, CookieStore* store, std::size_t most_idle_bytes);

  // The site's cookies stay where they are until each such call has had its `release`.
  SiteCookies& acquire(std::string_view site);
  void release(std::string_view site);

 private:
  std::unordered_map<std::string, std::vector<Cookie>> from_file_;  // by registered domain
  CookieStore* store_;
  std::map<std::string, SiteCookies, std::less<>> in_use_;
  LruCache<CookieJar> idle_;
};

}  // namespace seine
