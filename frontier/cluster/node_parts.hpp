#pragma once

#include <set>

#include "frontier/cluster/node_options.hpp"
#include "frontier/cluster/outage.hpp"
#include "frontier/cluster/whole_crawl.hpp"
#include "frontier/journal.hpp"
#include "frontier/schedule/address_slots.hpp"
#include "frontier/schedule/network_watch.hpp"
#include "storage/random.hpp"

namespace seine {

// What all parts of a node use. Each is safe from any thread.
struct NodeParts {
  NodeParts(WholeCrawl& its_crawl, const Clock& its_clock, NodeOptions its_options, Journal& its_journal)
      : crawl(its_crawl), clock(its_clock), options(std::move(its_options)), journal(its_journal) {}

  // For what each of many partitions would say.
  void notify_once(const std::string& message) {
    const std::scoped_lock lock(said_mutex_);
    if (said_.insert(message).second) options.frontier.notify(message);
  }

  WholeCrawl& crawl;
  const Clock& clock;
  const NodeOptions options;
  Journal& journal;
  const std::string id = std::to_string(random_word());  // of this run
  Rules rules{options.frontier.rules, Fingerprinter(crawl.record().seed),
              options.frontier.skip_log != SkipLog::none};
  AddressSlots addresses{options.frontier.politeness.per_address};
  std::vector<std::string> witnesses;  // only for `network`
  NetworkWatch network{witnesses, options.frontier};
  Outage outage{clock, options.frontier.notify};

 private:
  std::mutex said_mutex_;
  std::set<std::string> said_;
};

}  // namespace seine
