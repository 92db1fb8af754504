#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "frontier/model/manifest.hpp"
#include "frontier/model/notice.hpp"
#include "frontier/model/partitioning.hpp"
#include "frontier/model/rule_settings.hpp"
#include "frontier/url/url_view.hpp"

namespace seine {

class Blocklist;

// A link check also fetches what the site's documents link outside the scope, and goes no further from there.
enum class LinkCheck : std::uint8_t { no, own_hosts, all };

struct RuleOptions : RuleSettings {
  std::shared_ptr<const Blocklist> blocklist;  // may be null
  LinkCheck link_check = LinkCheck::no;
};

// Which skipped links go to the journal.
enum class SkipLog : std::uint8_t { none, without_repeats, all };

struct PolitenessOptions {
  Duration delay = std::chrono::seconds(1);
  std::map<std::string, Duration, std::less<>> host_delays;  // in place of that, by host with or without port
  Duration max_crawl_delay = std::chrono::seconds(60);
  std::uint32_t per_host = 1;
  std::uint32_t per_address = 4;
  std::uint32_t retries = 3;
  Duration retry_wait = std::chrono::seconds(5);
  // Whether an origin's robots.txt is leased before its pages.
  bool robots = true;
  // Whom the client reads robots.txt for; empty for seine. Rules that were read for another are not used.
  std::string robots_agent;
  // The fetching is done by other people's programs. They need not tell a host's address, they may die with
  // a lease, and their failures say nothing of one shared network.
  bool outside_clients = false;
};

struct PatternWeight {
  static constexpr int highest = 50;  // and its negative is the lowest

  std::string pattern;
  int weight = 0;
};

// Which of a host's URLs comes first. Without these it is the shallowest.
struct OrderOptions {
  bool by_importance = false;
  std::vector<PatternWeight> weights;  // those that match add up

  bool is_breadth_first() const { return !by_importance && weights.empty(); }
};

// 0 for no limit.
struct Budgets {
  std::uint64_t pages = 0;
  std::uint64_t bytes = 0;
  SiteBudgets sites;
};

// Bounds on memory, and on the work that a crash repeats.
struct FrontierLimits {
  std::size_t active_hosts = 100'000;
  std::size_t resident_hosts = 250'000;
  std::uint32_t leases_per_turn = 1000;  // before a host makes room for those that wait
  std::size_t batch_pages = 600;
  std::size_t batch_bytes = 16 << 20;
  std::size_t cache_bytes = 4 << 20;                    // of queue heads and robots.txt rules
  std::uint64_t keys_between_filter_saves = 2'000'000;  // or an eighth of all keys, if that is more
  unsigned filter_shards = 256;                         // a freeze rebuilds one at a time
  std::size_t ranked_urls = 1 << 20;                    // whose importance is kept in memory
};

struct FrontierOptions {
  RuleOptions rules;
  PolitenessOptions politeness;
  Budgets budgets;
  OrderOptions order;
  RevisitBounds revisits;
  bool client_queues = false;  // see frontier/scheduler/client_queues.hpp
  FilterSettings filter;
  double audit_share = 1.0 / 64;
  SkipLog skip_log = SkipLog::none;
  FrontierLimits limits;
  std::optional<std::uint64_t> seed;  // of a new crawl's hashes; random by default
  std::optional<PartitionSlot> slot;
  Notify notify = [](const Notice&) {};
};

// Its rules but the blocklist, its filter, its audit and its budgets for sites. The rest are the defaults.
FrontierOptions options_of_last_run(const Store&, const Manifest&);

}  // namespace seine
