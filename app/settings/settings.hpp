#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "app/console.hpp"
#include "crawler/crawler.hpp"
#include "crawler/render/render_options.hpp"
#include "crawler/warc/archive.hpp"
#include "frontier/model/options.hpp"
#include "server/listen_address.hpp"
#include "server/resp/limits.hpp"
#include "server/tls_identity.hpp"
#include "storage/redis/address.hpp"

namespace seine {

using Texts = std::vector<std::string>;
// By the flag's name without its dashes, each value as it is typed. A switch that is on has "true". One that
// is off has no value, like an empty list.
using FlagValues = std::map<std::string, Texts>;

enum class Command : std::uint8_t { crawl, serve };
constexpr const char* name_of(Command command) { return command == Command::serve ? "serve" : "crawl"; }

// How to get at the sites, as the user typed it. app/crawl/access.hpp turns it into FetchOptions.
struct AccessSettings {
  std::vector<std::string> headers;
  std::string user;
  std::string auth_host;
  std::optional<std::string> proxy;
  std::vector<std::string> resolve;
  std::string cookie_file;
};

struct ClusterSettings {
  std::optional<RedisAddress> redis;
  std::string name;
  std::uint32_t partitions = 64;
  Duration lease = std::chrono::seconds(10);
};

// Of the filters that `serve` offers over the Redis protocol.
struct FilterServerSettings {
  std::optional<ListenAddress> listen;
  resp::ServerLimits limits;
  resp::StoreLimits store;
};

// Of URLFrontier's interface, which `serve` offers over gRPC.
struct GrpcSettings {
  std::optional<ListenAddress> listen;
  std::vector<std::string> allowed;  // networks whose clients need no token
  std::size_t crawls = 256;
};

enum class CheckFormat : std::uint8_t { text, csv, json, junit };

struct CheckSettings {
  CheckFormat format = CheckFormat::text;
  std::string base;
  bool offline = false;
  bool fragments = true;
  // If set, it puts another fetcher before the one for the network.
  std::function<std::unique_ptr<Fetcher>(std::unique_ptr<Fetcher>, Fetcher::Done)> wrap_fetcher;
};

// The settings of one run of `crawl`, `demo`, `serve` or `check`.
struct CrawlSettings {
  Command command = Command::crawl;
  FlagValues given;  // by the command line and the config file, as opposed to saved by an earlier run
  std::string config_file;
  std::vector<std::string> unset;  // the saved settings to clear
  bool resume = false;             // ends a saved pause

  std::vector<std::string> urls;
  std::vector<std::string> seed_lists;
  std::string dir;
  std::vector<std::string> blocklists;

  FrontierOptions frontier;
  CrawlerOptions crawler;
  RenderOptions render;
  AccessSettings access;
  bool archive = true;
  ArchiveOptions archive_options;

  std::optional<Duration> max_time;
  std::optional<Duration> recrawl_after;
  bool continuous = false;
  std::optional<Duration> min_revisit;
  std::optional<Duration> max_revisit;
  std::optional<std::uint64_t> disk_reserve;
  bool log_skips = false;
  bool log_repeats = false;
  bool quiet = false;
  LogFormat log_format = LogFormat::text;

  std::optional<ListenAddress> listen;
  std::string token;  // empty for none
  std::string tls_certificate;
  std::string tls_key;
  bool stay = false;
  bool is_demo = false;  // its web ends with the run, so no later run can resume it
  bool is_check = false;
  CheckSettings check;

  ClusterSettings cluster;
  FilterServerSettings redis;
  GrpcSettings grpc;

  bool listens() const { return listen || command == Command::serve; }
};

// "max-depth" for "Max_Depth".
std::string flag_name(std::string_view written);

// The defaults that depend on the machine or the release.
CrawlSettings default_crawl_settings();

// Unset unless the crawl is continuous. Throws UsageError if the least is above the most.
RevisitBounds revisit_bounds(const CrawlSettings&);

// Null without --tls-cert. Throws UsageError.
std::shared_ptr<const TlsIdentity> tls_identity(const CrawlSettings&);

// Sets whom robots.txt and a page's directives are read for, from the User-Agent that is sent.
void derive_robots_token(CrawlSettings&);

}  // namespace seine
