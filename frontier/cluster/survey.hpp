#pragma once

#include <memory>

#include "frontier/progress.hpp"
#include "storage/redis/directory.hpp"

namespace seine {

struct PartitionState {
  std::string owner;  // empty if no lease is running
  std::shared_ptr<const Summary> summary;
  std::uint64_t active_hosts = 0;
  std::uint64_t outbox = 0;  // batches
  std::uint64_t inbox = 0;   // entries
};

// One pass over a crawl's partitions, each as of its last commit.
struct Survey {
  std::vector<PartitionState> partitions;

  // No partition has mail to read, or a URL to fetch within its sites' budgets.
  bool has_no_work() const;
  bool has_no_outgoing_mail() const;
  // A number that any link or fetch changes.
  std::uint64_t events() const;
  // The partitions' books, added up.
  Progress progress(const Roster&) const;
};

}  // namespace seine
