#include "crawler/fetch/cookie_jars.hpp"

#include <new>

#include "frontier/ascii.hpp"
#include "frontier/url/host_name.hpp"

namespace seine {
namespace {

constexpr std::size_t most_jars = 10'000;
constexpr std::size_t most_cookies_per_jar = 300;  // browsers keep about 180 for a domain

std::size_t count_cookies(CURL* easy) {
  curl_slist* list = nullptr;
  curl_easy_getinfo(easy, CURLINFO_COOKIELIST, &list);
  std::size_t count = 0;
  for (const curl_slist* item = list; item != nullptr; item = item->next) ++count;
  curl_slist_free_all(list);
  return count;
}

}  // namespace

struct CookieJars::Jar {
  std::unique_ptr<CURLSH, decltype(&curl_share_cleanup)> share{curl_share_init(), curl_share_cleanup};
  bool filled = false;
  std::size_t set_since_counting = 0;
};

CookieJars::CookieJars(const std::vector<std::string>& lines) : jars_(most_jars) {
  for (const std::string& line : lines) {
    std::string_view domain = std::string_view(line).substr(0, line.find('\t'));
    for (const std::string_view prefix : {"#HttpOnly_", "."}) {
      if (domain.starts_with(prefix)) domain.remove_prefix(prefix.size());
    }
    const std::string name = ascii::lower(domain);
    if (!name.empty()) lines_[std::string(registered_domain(name))].push_back(line);
  }
}

std::shared_ptr<CookieJars::Jar> CookieJars::attach(CURL* easy, UrlView url) {
  const std::string_view site = registered_domain(url.name());
  std::shared_ptr<Jar>& jar = jars_[site];
  if (!jar) {
    jar = std::make_shared<Jar>();
    if (curl_share_setopt(jar->share.get(), CURLSHOPT_SHARE, CURL_LOCK_DATA_COOKIE) != CURLSHE_OK) {
      throw std::bad_alloc();
    }
  }
  curl_easy_setopt(easy, CURLOPT_SHARE, jar->share.get());
  if (!std::exchange(jar->filled, true)) {
    if (const auto given = lines_.find(std::string(site)); given != lines_.end()) {
      for (const std::string& line : given->second) curl_easy_setopt(easy, CURLOPT_COOKIELIST, line.c_str());
    }
  }
  return jar;
}

void CookieJars::detach(CURL* easy, Jar& jar, std::size_t cookies_set) {
  // Most sites set the same few cookies again and again, so only counting tells.
  jar.set_since_counting += cookies_set;
  if (jar.set_since_counting > most_cookies_per_jar) {
    jar.set_since_counting = 0;
    if (count_cookies(easy) > most_cookies_per_jar) {
      curl_easy_setopt(easy, CURLOPT_COOKIELIST, "ALL");
      jar.filled = false;
    }
  }
  curl_easy_setopt(easy, CURLOPT_SHARE, static_cast<CURLSH*>(nullptr));
}

}  // namespace seine
