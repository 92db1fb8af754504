#pragma once

#include <future>

#include "frontier/runtime/plugins.hpp"

namespace seine {

// Makes a runtime's partitions durable, in rounds over all of them: receive links, sync the journal once,
// commit, send links. Beside that it freezes and saves their filters, one at a time. Any thread may call it.
class Committer {
 public:
  Committer(const PartitionSet& partitions, Journal* journal, Assignor& assignor, Router& router)
      : partitions_(partitions), journal_(journal), assignor_(assignor), router_(router) {}

  void run_round();
  // The last commit of partitions that are being handed over.
  void stop_and_commit(const OwnedList&);
  // These three are for one thread. They throw what has ended the earlier work.
  void start_freezing();
  void start_saving();
  void wait_for_filter_work();

  // Pages that were completed since the last round sealed its batches.
  std::size_t unsealed_pages() const { return unsealed_pages_; }
  std::size_t count_page() { return ++unsealed_pages_; }

 private:
  void commit_together(const OwnedList&);
  void start_if_idle(std::future<void>& running, bool (*is_due)(PartitionState&),
                     void (*work)(PartitionState&));

  const PartitionSet& partitions_;
  Journal* journal_;
  Assignor& assignor_;
  Router& router_;
  std::mutex mutex_;  // an inbox is read again only after the commit that took its entries off
  std::atomic<std::size_t> unsealed_pages_ = 0;
  // Apart, since a save waits for the disk and the store while the other partitions' layers fill.
  std::future<void> freezing_;
  std::future<void> saving_;
};

}  // namespace seine
