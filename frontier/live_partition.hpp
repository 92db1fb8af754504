#pragma once

#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

#include "frontier/partition.hpp"

namespace seine {

// The frontier at work: a partition, and a thread that keeps committing it, every tenth of a second
// or as soon as a batch is worth it. No verb waits for the disk, but `offer` when it is far ahead.
//
// Partition has the verbs' meaning. Any thread may call them. Once a commit has failed, each throws that
// failure.
class LivePartition {
 public:
  LivePartition(Store&, const Clock&, FrontierOptions, Journal*);
  LivePartition(const LivePartition&) = delete;
  LivePartition& operator=(const LivePartition&) = delete;
  // Without `close` this is like a crash: the last changes are lost, and nothing else.
  ~LivePartition();

  std::vector<Verdict> offer(std::span<const std::string_view> seeds, SeedSource,
                             std::span<const Label> = {});
  Leases lease(std::size_t most, std::optional<Duration> lifetime = {});
  void release(const Lease& lease, const Outcome& outcome) { partition_.release(lease, outcome); }
  bool complete(const Lease&, const Outcome&, const LinkList&);

  // Returns once all that has happened is durable. It starts a commit at once, which those who wait share.
  void sync();

  Time now() const { return clock_.now(); }

  // Called on the committing thread after each commit or failure, when `lease` is worth asking again.
  // Once this returns, the listener before it is not running.
  void on_commit(std::function<void()> listener);

  void close();

  // For all that is not a verb.
  Partition& partition() { return partition_; }

 private:
  void keep_committing();
  void commit_soon_if_worth_it();
  void stop_committing();

  const Clock& clock_;
  Partition partition_;
  std::mutex mutex_;
  std::condition_variable wanted_;
  std::condition_variable committed_;
  bool commit_wanted_ = false;
  std::uint64_t commits_begun_ = 0;
  std::uint64_t commits_ended_ = 0;
  bool stopping_ = false;
  std::exception_ptr failure_;
  std::function<void()> listener_;
  std::future<void> saving_;
  std::thread thread_;
};

}  // namespace seine
