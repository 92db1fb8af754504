// A node's writing, in rounds over all its partitions: read the inboxes, commit, deliver the outboxes.
// Each step is one pipeline, and the node's log and archive are synced once, before the commits.
#pragma once

#include "frontier/cluster/heartbeat.hpp"

namespace seine {

class Committer {
 public:
  Committer(NodeParts& parts, const OwnedPartitions& partitions, Heartbeat& heartbeat, SeedRouter& seeds)
      : parts_(parts), partitions_(partitions), heartbeat_(heartbeat), seeds_(seeds) {}

  // These two wait for Redis as long as the outage allows. Any thread may call them.
  void run();
  // The last commit of partitions that are being handed over.
  void settle(const OwnedList&);

  // Pages that were completed since the last round sealed its batches.
  std::size_t unsealed_pages() const { return unsealed_pages_; }
  std::size_t count_page() { return ++unsealed_pages_; }
  // Nothing is left to do but to let go of mail that has arrived.
  void set_winding_down(bool yes) { winding_down_ = yes; }

 private:
  void read_inboxes(const OwnedList&);
  void commit(const OwnedList&);
  void deliver(const OwnedList&);

  NodeParts& parts_;
  const OwnedPartitions& partitions_;
  Heartbeat& heartbeat_;
  SeedRouter& seeds_;
  std::mutex mutex_;  // an inbox is read again only after the commit that took its entries off
  std::size_t rounds_ = 0;
  std::atomic<std::size_t> unsealed_pages_ = 0;
  std::atomic<bool> winding_down_ = false;
};

}  // namespace seine
