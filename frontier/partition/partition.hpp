// The frontier of one set of queues: its store, its filter and its statistics. It starts no thread, reads
// the time from its clock, and writes only when it is committed.
//
// Any thread may call any method. After a failure, the way to go on is to open the store again.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "frontier/partition/commit.hpp"
#include "frontier/partition/partition_reader.hpp"

namespace seine {

class Partition {
 public:
  // Resumes from the store's last commit. `journal` may be null.
  // Throws std::invalid_argument for options that are wrong, or that this crawl cannot change to.
  Partition(Store&, const Clock&, FrontierOptions, Journal* journal, FilterStart = FilterStart::as_saved);

  // Adds seeds, and returns what became of each. There is metadata for each, or for none.
  std::vector<Verdict> offer(std::span<const std::string_view> seeds, SeedSource,
                             std::span<const UrlMetadata> = {});
  // A lease that is not completed within `lifetime` makes its URL available again.
  // None is given while the open batch is full.
  Leases lease(std::size_t most, std::optional<Duration> lifetime = {});
  // See Scheduler. It is given also while the batch is full, since a page is waiting for it.
  ResourceTurn lease_resource(UrlView);
  // Optional, between the two: the transfer has ended, so the host need not wait for the page's scan.
  // The outcome's status, size, address and timing must be final.
  void release(const Lease&, const Outcome&);
  // False, and nothing happens, if the lease has expired or was completed before.
  bool complete(const Lease&, const Outcome&, const LinkList&);
  // For a client that keeps only a lease's id. Nothing if it is not out any more.
  std::optional<Lease> find_lease(std::uint64_t id);

  // Queues a settled URL again. Returns the state it had; nothing if it was never accepted.
  std::optional<UrlState> forget(std::string_view canonical_url);
  BatchFill batch_fill();
  // The number of the commit that will hold all changes so far, and whether that one has been made.
  std::uint64_t next_commit();
  bool has_made(std::uint64_t commit);
  // Takes back the leases that are out, so that the next commit is that of a clean stop.
  void stop();
  // Stops and commits, so that the next run need not wait or replay.
  void close();

  std::uint32_t number() const { return state_.options.slot ? state_.options.slot->partition : 0; }
  const CrawlReader& reader() const { return reader_; }
  // For the functions beside this header: commit, inbox, replay, requeue and rescan.
  PartitionState& state() { return state_; }

 private:
  void read_queue_heads(std::size_t leases);

  PartitionState state_;
  PartitionReader reader_{state_};
  std::atomic<bool> needs_read_ahead_ = true;
  std::uint64_t leases_given_ = 0;  // these two under the lock
  std::uint64_t next_read_ahead_ = 0;
};

}  // namespace seine
