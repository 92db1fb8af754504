#pragma once

#include "frontier/cluster/cluster_budget.hpp"
#include "frontier/cluster/cluster_router.hpp"
#include "frontier/cluster/partition_balancer.hpp"
#include "frontier/cluster/store_compactor.hpp"
#include "frontier/cluster/termination_detector.hpp"

namespace seine {

// Gives a runtime its share of the partitions in Redis. From snapshots of the whole crawl it feeds the
// balancer, the budget and the termination detector. Its reports are of the whole crawl, as committed.
class ClusterAssignor final : public Assignor, private CrawlReader {
 public:
  ClusterAssignor(NodeContext& node, Heartbeat& heartbeat, SeedRouter& seeds, ClusterRouter& router)
      : node_(node), heartbeat_(heartbeat), seeds_(seeds), router_(router) {}

  // These two are for one thread, and throw StoreUnavailable. `rebalance` is called several times a second.
  ClusterSnapshot take_snapshot();
  void rebalance();
  void compact() { compactor_.run(); }
  // By the last snapshot. Empty if it had none.
  std::string owner_of(std::uint32_t partition) const;

  // The first call says that this node has offered the seeds it began with.
  Leases lease(std::size_t most, const std::function<Leases(std::size_t)>& from_partitions) override;
  std::vector<bool> write(std::span<const Commit>) override;
  const CrawlReader& reader() const override { return *this; }
  bool waits_for_store() const override { return node_.outage.on(); }
  void limit_waiting(Duration) override;
  // If Redis is away, it soon gives up, as a crash does.
  void close() override;

 private:
  Progress progress() const override;
  std::optional<HostReport> report_host(std::string_view name) const override;
  void scan_hosts(const std::function<void(const HostReport&)>& visit) const override;
  Explanation explain(std::string_view url) const override { return node_.crawl.explain(url, &node_.rules); }
  HostReport report(const HostRecord&) const;
  bool has_finished() const;

  NodeContext& node_;
  Heartbeat& heartbeat_;
  SeedRouter& seeds_;
  ClusterRouter& router_;
  ClusterBudget budget_{node_};
  StoreCompactor compactor_{node_};
  TerminationDetector termination_;
  Time snapshot_time_;
  std::atomic<bool> idle_ = false;  // its own partitions have nothing to do, so the end may be near

  mutable std::mutex mutex_;  // guards this block
  Progress progress_;
  std::vector<std::string> owners_;
  std::optional<std::uint64_t> finished_at_offers_;

  PartitionBalancer balancer_{node_, heartbeat_};
};

}  // namespace seine
