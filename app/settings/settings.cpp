#include "app/settings/settings.hpp"

#include <oneapi/tbb/info.h>

#include <algorithm>

namespace seine {

CrawlSettings default_crawl_settings() {
  constexpr int most_default_threads = 16;
  CrawlSettings settings;
  settings.crawler.threads = std::clamp(tbb::info::default_concurrency(), 1, most_default_threads);
  settings.crawler.fetching.user_agent = "seine/" SEINE_VERSION;
  settings.archive_options.software = "seine " SEINE_VERSION;
  return settings;
}

}  // namespace seine
