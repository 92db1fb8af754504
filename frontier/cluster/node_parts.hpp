#pragma once

#include <set>

#include "base/random.hpp"
#include "frontier/cluster/cluster_reader.hpp"
#include "frontier/cluster/node_options.hpp"
#include "frontier/cluster/outage.hpp"
#include "frontier/model/journal.hpp"
#include "frontier/scheduler/address_slots.hpp"
#include "frontier/scheduler/network_monitor.hpp"

namespace seine {

// What all parts of a node use. Each is safe from any thread.
struct NodeParts {
  NodeParts(ClusterReader& its_crawl, const Clock& its_clock, NodeOptions its_options, Journal& its_journal)
      : crawl(its_crawl), clock(its_clock), options(std::move(its_options)), journal(its_journal) {}

  // For what each of many partitions would say.
  void notify_once(const std::string& message) {
    const std::scoped_lock lock(said_mutex_);
    if (said_.insert(message).second) options.frontier.notify(message);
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

 private:
  std::mutex said_mutex_;
  std::set<std::string> said_;
};

}  // namespace seine
