#pragma once

#include <curl/curl.h>

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "crawler/fetch/lru_cache.hpp"
#include "frontier/url/url_view.hpp"

namespace seine {

// A jar for each registered domain, so that cookies cost bounded memory and no request searches
// those of other sites. The jars of the sites that were visited longest ago are dropped. For one thread.
class CookieJars {
 public:
  struct Jar;

  // `lines` are those of a cookie file, and start each site's jar.
  explicit CookieJars(const std::vector<std::string>& lines);

  // Makes `easy` use the jar of the URL's site. Keep the result until `detach`.
  std::shared_ptr<Jar> attach(CURL* easy, UrlView);
  // `cookies_set` by the response.
  static void detach(CURL* easy, Jar&, std::size_t cookies_set);

 private:
  std::unordered_map<std::string, std::vector<std::string>> lines_;  // by registered domain
  LruCache<std::shared_ptr<Jar>> jars_;
};

}  // namespace seine
