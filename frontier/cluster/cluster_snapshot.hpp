#pragma once

#include <memory>

#include "frontier/cluster/registry.hpp"
#include "frontier/model/manifest.hpp"
#include "frontier/stats/progress.hpp"

namespace seine {

struct PartitionSnapshot {
  std::string owner;  // empty if no lease is running
  std::shared_ptr<const Manifest> manifest;
  std::uint64_t active_hosts = 0;
  std::uint64_t outbox = 0;  // batches
  std::uint64_t inbox = 0;   // entries
};

// One pass over a crawl's partitions, each as of its last commit.
struct ClusterSnapshot {
  std::vector<PartitionSnapshot> partitions;

  // No partition has messages to read, or a URL to fetch within its sites' budgets.
  bool has_no_work() const;
  bool has_empty_outboxes() const;
  // A number that any link or fetch changes.
  std::uint64_t events() const;
  // The partitions' statistics, added up.
  Progress progress(const MemberList&) const;
};

}  // namespace seine
