// The running frontier: its partitions, the one thread that commits them, and the one latch for what fails.
// The crawler, the servers, the library and a cluster's node all use it through the same three verbs.
//
// Partition gives the verbs' meaning. Any thread may call them. None waits for the disk, except `offer` when
// it is far ahead of the commits. Once a commit has failed for good, they throw that failure.
#pragma once

#include "frontier/runtime/committer.hpp"
#include "frontier/runtime/periodic_tasks.hpp"

namespace seine {

class SingleMachine;

class Runtime {
 public:
  // Runs one partition on this store. `journal` may be null. Throws as Partition does.
  Runtime(Store&, const Clock&, FrontierOptions, Journal* journal);
  // Runs whichever partitions an assignor gives it, from `start` on.
  Runtime(const Clock&, const FrontierLimits&, Journal* journal);
  // Without `close` this is like a crash: the last changes are lost, and nothing else.
  ~Runtime();

  std::vector<Verdict> offer(std::span<const std::string_view> seeds, SeedSource,
                             std::span<const UrlMetadata> = {});
  Leases lease(std::size_t most, std::optional<Duration> lifetime = {});
  // From the partition of the page that asks. The lease is released and completed as any other.
  ResourceTurn lease_resource(const std::shared_ptr<Ownership>& of_page, UrlView);
  void release(const Lease&, const Outcome&);
  bool complete(const Lease&, const Outcome&, const LinkList&);

  std::optional<Lease> find_lease(Partition&, std::uint64_t id);
  UrlStates forget(std::span<const std::string> canonical_urls) { return router_->forget(canonical_urls); }
  // Returns once what was offered or forgotten is durable, and on one machine all else too. It starts a
  // commit at once, which those who wait share.
  void sync();
  // Whether it gives no leases until the next commit.
  bool is_full();
  // The listener is called on one of the runtime's threads whenever `lease` is worth asking again, as after
  // a commit or a failure. Once this returns, the listener before it is not running.
  void on_commit(std::function<void()> listener) { tasks_.set_listener(std::move(listener)); }

  Time now() const { return clock_.now(); }
  const CrawlReader& reader() const { return assignor_->reader(); }
  Router& router() { return *router_; }
  Peers& peers() { return *peers_; }
  // Its store is out of reach, and `offer`, `forget` and `sync` would wait until it is back.
  bool waits_for_store() const { return assignor_->waits_for_store(); }
  // For what only one machine can do. Null in a cluster.
  Partition* single_partition();

  // From now on, calls that wait for a store out of reach soon give up and throw.
  void expect_close();
  void close();

  // For the plug-ins. They have to last until `stop`, which ends the threads as a crash does.
  void start(Assignor&, Router&, Peers&, Duration commit_interval);
  void stop();
  PartitionSet& partitions() { return partitions_; }
  Committer& committer() { return *committer_; }
  PeriodicTasks& tasks() { return tasks_; }
  // The pages and sitemaps that have had an answer in this run.
  std::uint64_t fetched() const { return fetched_; }

 private:
  Leases lease_from_partitions(std::size_t most, std::optional<Duration> lifetime);
  void commit_soon_if(bool worth_it);

  const Clock& clock_;
  const std::size_t batch_pages_;
  Journal* const journal_;
  PartitionSet partitions_;
  std::unique_ptr<SingleMachine> single_machine_;
  Assignor* assignor_ = nullptr;
  Router* router_ = nullptr;
  Peers* peers_ = nullptr;
  std::optional<Committer> committer_;
  std::atomic<std::size_t> next_first_ = 0;  // which partition is asked for leases first
  std::atomic<std::uint64_t> fetched_ = 0;
  PeriodicTasks tasks_;
  PeriodicTasks::Task* committing_ = nullptr;
};

}  // namespace seine
