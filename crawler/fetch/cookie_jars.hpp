#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/lru_cache.hpp"
#include "crawler/fetch/cookie_jar.hpp"
#include "crawler/fetch/cookie_store.hpp"

namespace seine {

// A jar for each registered domain, so that no request searches the cookies of other sites. Only the jars of
// the latest sites are in memory, and each change goes to the store. For one thread.
class CookieJars {
 public:
  // `lines` are those of a cookie file. Without a `store`, a jar that leaves memory is lost.
  CookieJars(const std::vector<std::string>& lines, CookieStore* store, std::size_t most_bytes);

  // The value of a request's one Cookie header. `given` is the user's, or empty.
  std::string header(const CookieOrigin&, std::string_view given);
  // Takes the Set-Cookie headers of the reply to such a request.
  void set(std::span<const std::string> set_cookies, const CookieOrigin&, std::string_view given);

 private:
  CookieJar& jar_of(std::string_view site);

  std::unordered_map<std::string, std::vector<Cookie>> from_file_;  // by registered domain
  CookieStore* store_;
  LruCache<CookieJar> jars_;
};

}  // namespace seine
