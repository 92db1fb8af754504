// One process's part in a crawl on Redis: the frontier of whichever partitions it owns at the time.
//
// Three threads work for it. None waits for another, so a filter that takes a minute to load costs no lease:
//   Heartbeat  renews the leases, and reads the member list
//   Committer      commit the partitions, and move links between them
//   PartitionBalancer     takes and gives up partitions, and tells when the crawl has ended
#pragma once

#include <condition_variable>
#include <thread>

#include "frontier/cluster/partition_balancer.hpp"
#include "frontier/runtime/running_frontier.hpp"

namespace seine {

// The reports are of the whole crawl, as committed.
class Node final : public RunningFrontier {
 public:
  // The journal is open, and safe from any thread. Throws RedisError if Redis is away.
  Node(ClusterReader&, const Clock&, NodeOptions, Journal&);
  // Without `close` this is like a crash: the other nodes take over when the leases end.
  ~Node() override;

  std::vector<Verdict> offer(std::span<const std::string_view> seeds, SeedSource,
                             std::span<const UrlMetadata>) override;
  // The first call says that this node has offered the seeds it began with.
  Leases lease(std::size_t most) override;
  void release(const Lease&, const Outcome&) override;
  bool complete(const Lease&, const Outcome&, const LinkList&) override;
  UrlStates forget(std::span<const std::string> canonical_urls) override;
  // Returns once what was offered or forgotten is in Redis.
  void sync() override;

  bool has_seed_list(Key digest) override { return seeds_.has_list(digest); }
  void note_seed_list(Key digest) override { seeds_.note_list(digest); }
  bool has_seed_at(UrlView url) const override { return parts_.rules.has_seed_at(url); }

  Time now() const override { return parts_.clock.now(); }
  Progress progress() const override;
  bool waits_for_store() const override { return parts_.outage.on(); }
  std::optional<HostReport> report_host(std::string_view name) const override;
  void scan_hosts(const std::function<void(const HostReport&)>& visit) const override;
  Explanation explain(std::string_view absolute_url) const override;

  void on_commit(std::function<void()> listener) override;
  void expect_close() override;
  // Hands its partitions over. If Redis is away, it soon gives up, as a crash does.
  void close() override;

 private:
  void repeat(std::chrono::milliseconds interval, bool* wanted, const std::function<void()>& work);
  void deliver_last_seeds();
  void want_round();
  void wait_for_seeds(std::size_t most_undelivered_bytes);
  void stop_threads();
  void throw_any_failure() const;

  mutable NodeParts parts_;
  OwnedPartitions partitions_;
  SeedRouter seeds_;
  Heartbeat heartbeat_;
  Committer rounds_;
  PartitionBalancer balancer_;
  std::atomic<std::size_t> next_first_ = 0;  // which partition is asked for leases first

  mutable std::mutex mutex_;  // guards this block
  std::condition_variable changed_;
  bool round_wanted_ = false;
  bool stopping_ = false;
  std::exception_ptr failure_;
  std::function<void()> listener_;

  std::vector<std::thread> threads_;
};

}  // namespace seine
