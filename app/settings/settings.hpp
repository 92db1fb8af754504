#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/console.hpp"
#include "app/settings/call.hpp"
#include "app/settings/cluster_settings.hpp"
#include "crawler/crawler.hpp"
#include "crawler/warc/archive.hpp"
#include "frontier/model/options.hpp"
#include "server/listen_address.hpp"

namespace seine {

// How to get at the sites, as the user typed it. app/crawl/access.hpp turns it into FetchOptions.
struct AccessSettings {
  std::vector<std::string> headers;
  std::string user;
  std::string auth_host;
  std::optional<std::string> proxy;
  std::vector<std::string> resolve;
  std::string cookie_file;
};

// All that one run of `seine crawl` is told.
struct CrawlSettings {
  Call call;
  std::vector<std::string> unset;  // the kept settings to clear
  bool resume = false;             // ends a kept pause

  std::vector<std::string> urls;
  std::vector<std::string> seed_lists;
  std::string dir;
  std::vector<std::string> blocklists;

  FrontierOptions frontier;
  CrawlerOptions crawler;
  AccessSettings access;
  bool archive = true;
  ArchiveOptions archive_options;

  std::optional<Duration> max_time;
  std::optional<Duration> recrawl_after;
  std::optional<std::uint64_t> disk_reserve;
  bool log_skips = false;
  bool log_repeats = false;
  bool quiet = false;
  LogFormat log_format = LogFormat::text;

  std::optional<ListenAddress> listen;
  std::string token;  // empty for none
  bool stay = false;
  bool is_demo = false;  // its web ends with the run, so no later run can carry on

  ClusterSettings cluster;

  bool listens() const { return listen || call.command == Command::serve; }
};

// The defaults that depend on the machine or the release.
CrawlSettings default_crawl_settings();

// Sets whom robots.txt and a page's directives are read for, from the User-Agent that is sent.
void derive_robots_token(CrawlSettings&);

}  // namespace seine
