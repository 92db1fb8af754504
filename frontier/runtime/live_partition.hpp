#pragma once

#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

#include "frontier/runtime/partition.hpp"
#include "frontier/runtime/running_frontier.hpp"

namespace seine {

// The frontier of one machine: a partition, and a thread that keeps committing it, every tenth of a second
// or as soon as a batch is worth it. No verb waits for the disk, but `offer` when it is far ahead.
class LivePartition final : public RunningFrontier {
 public:
  LivePartition(Store&, const Clock&, FrontierOptions, Journal*);
  ~LivePartition() override;

  using RunningFrontier::offer;
  std::vector<Verdict> offer(std::span<const std::string_view> seeds, SeedSource,
                             std::span<const UrlMetadata>) override;
  Leases lease(std::size_t most) override { return lease(most, {}); }
  Leases lease(std::size_t most, std::optional<Duration> lifetime);
  void release(const Lease& lease, const Outcome& outcome) override { partition_.release(lease, outcome); }
  bool complete(const Lease&, const Outcome&, const LinkList&) override;
  UrlStates forget(std::span<const std::string> canonical_urls) override;
  // Covers all that has happened. It starts a commit at once, which those who wait share.
  void sync() override;

  bool has_seed_list(Key digest) override { return partition_.has_seed_list(digest); }
  void note_seed_list(Key digest) override { partition_.note_seed_list(digest); }
  bool has_seed_at(UrlView url) const override { return partition_.has_seed_at(url); }

  Time now() const override { return clock_.now(); }
  Progress progress() const override { return partition_.progress(); }
  std::optional<HostReport> report_host(std::string_view name) const override {
    return partition_.report_host(name);
  }
  void scan_hosts(const std::function<void(const HostReport&)>& visit) const override {
    partition_.scan_hosts(visit);
  }
  Explanation explain(std::string_view url) const override { return partition_.explain(url); }

  void on_commit(std::function<void()> listener) override;
  void close() override;

  // For what only one machine can do.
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
