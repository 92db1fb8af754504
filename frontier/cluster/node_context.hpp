#pragma once

#include <filesystem>
#include <set>

#include "base/random.hpp"
#include "frontier/cluster/cluster_reader.hpp"
#include "frontier/cluster/outage_tracker.hpp"
#include "frontier/runtime/runtime.hpp"

namespace seine {

struct NodeOptions {
  // Of the whole crawl. Each partition gets its share of the filter's capacity and memory.
  FrontierOptions frontier;
  Duration lease = std::chrono::seconds(10);
  std::string name;             // shown to the user
  std::filesystem::path cache;  // a directory for filters on their way from and to Redis
};

// What all parts of a node use. Each is safe from any thread.
struct NodeContext {
  void notify(const Notice& notice) const { options.frontier.notify(notice); }
  // For what each of many partitions would say.
  void notify_once(const Notice& notice) {
    const std::scoped_lock lock(said_mutex);
    if (said.emplace(notice.kind, notice.text).second) notify(notice);
  }

  ClusterReader& crawl;
  const Clock& clock;
  const NodeOptions options;
  Journal& journal;
  const std::string id = std::to_string(random_word());  // of this run
  Rules rules{options.frontier.rules, Fingerprinter(crawl.record().seed),
              options.frontier.skip_log != SkipLog::none};
  AddressSlots addresses{options.frontier.politeness.per_address};
  std::vector<std::string> probe_origins;  // only for `network`
  NetworkMonitor network{probe_origins, options.frontier};
  OutageTracker outage{clock, options.frontier.notify};
  std::mutex said_mutex;
  std::set<std::pair<Notice::Kind, std::string>> said;
  Runtime runtime{clock, options.frontier.limits, &journal};  // last, since its partitions use the rest
};

}  // namespace seine
