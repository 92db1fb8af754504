// Looks at the whole crawl for one node: takes and gives up partitions until it has its share, and tells
// when the crawl has ended.
//
// Nodes agree without talking: each knows its share from its place on the member list, gives up what it has
// beyond that, and claims what is free. The claim in Redis decides between two that want the same.
#pragma once

#include <future>

#include "frontier/cluster/committer.hpp"

namespace seine {

class PartitionBalancer {
 public:
  PartitionBalancer(NodeParts& parts, OwnedPartitions& partitions, Heartbeat& heartbeat, SeedRouter& seeds,
                    Committer& rounds)
      : parts_(parts), partitions_(partitions), heartbeat_(heartbeat), seeds_(seeds), rounds_(rounds) {}

  // These three are for one thread, and throw RedisError. `tend` is called several times a second.
  void look();
  void tend();
  void hand_over_all();

  // Any thread may call the rest.
  Progress progress() const;
  bool has_finished() const;
  // How many more pages this node may begin, by the crawl's budgets.
  std::size_t allowance() const { return static_cast<std::size_t>(std::max<std::int64_t>(allowance_, 0)); }
  void spend(std::size_t pages) { allowance_ -= static_cast<std::int64_t>(pages); }
  // The node's own partitions have nothing to do, so the end may be near.
  void set_idle(bool idle) { idle_ = idle; }
  void stop() { stopping_ = true; }

 private:
  void drop_lost();
  void hand_over(const OwnedList&);
  void hand_over_those_ready();
  std::size_t share() const;
  OwnedList staying() const;
  void give_up_surplus();
  void claim_shortfall();
  void open_claimed();
  void save_a_filter();
  bool keep_budgets(const Stats&, std::size_t nodes);

  NodeParts& parts_;
  OwnedPartitions& partitions_;
  Heartbeat& heartbeat_;
  SeedRouter& seeds_;
  Committer& rounds_;

  ClusterSnapshot snapshot_;
  Time snapshot_time_;
  std::optional<std::pair<std::uint64_t, std::uint64_t>> quiet_at_;  // the last pass's events and offers
  OwnedList unopened_;
  std::uint64_t moves_ = parts_.crawl.client().moves();
  Time moved_;  // when `moves_` last rose

  std::atomic<std::int64_t> allowance_ = 0;
  std::atomic<bool> idle_ = false;
  std::atomic<bool> stopping_ = false;
  mutable std::mutex mutex_;  // guards this block
  Progress progress_;
  std::optional<std::uint64_t> finished_at_offers_;

  // Last, so that they end before what they use.
  std::vector<std::future<void>> opening_;
  std::future<void> saving_;
};

}  // namespace seine
