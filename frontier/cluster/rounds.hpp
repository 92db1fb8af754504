// A node's writing, in rounds over all its partitions: read the inboxes, commit, deliver the outboxes.
// Each step is one pipeline, and the node's log and archive are synced once, before the commits.
#pragma once

#include "frontier/cluster/attendance.hpp"

namespace seine {

class Rounds {
 public:
  Rounds(NodeParts& parts, const Tenures& tenures, Attendance& attendance, SeedPost& seeds)
      : parts_(parts), tenures_(tenures), attendance_(attendance), seeds_(seeds) {}

  // These two wait for Redis as long as the outage allows. Any thread may call them.
  void run();
  // The last commit of partitions that are being handed over.
  void settle(const TenureList&);

  // Pages that were completed since the last round sealed its batches.
  std::size_t unsealed_pages() const { return unsealed_pages_; }
  std::size_t count_page() { return ++unsealed_pages_; }
  // Nothing is left to do but to let go of mail that has arrived.
  void set_winding_down(bool yes) { winding_down_ = yes; }

 private:
  void read_inboxes(const TenureList&);
  void commit(const TenureList&);
  void deliver(const TenureList&);

  NodeParts& parts_;
  const Tenures& tenures_;
  Attendance& attendance_;
  SeedPost& seeds_;
  std::mutex mutex_;  // an inbox is read again only after the commit that took its entries off
  std::size_t rounds_ = 0;
  std::atomic<std::size_t> unsealed_pages_ = 0;
  std::atomic<bool> winding_down_ = false;
};

}  // namespace seine
