// Takes and gives up partitions until a node has its share.
//
// Nodes agree without talking: each knows its share from its place on the member list, gives up what it has
// beyond that, and claims what is free. The claim in Redis decides between two that want the same.
#pragma once

#include <future>

#include "frontier/cluster/heartbeat.hpp"

namespace seine {

// For one thread, except `stop`. The methods throw StoreUnavailable.
class PartitionBalancer {
 public:
  PartitionBalancer(NodeContext& node, Heartbeat& heartbeat) : node_(node), heartbeat_(heartbeat) {}

  void drop_lost();
  void give_up_surplus();
  bool lacks_partitions() const { return staying().size() < share(); }
  void claim_shortfall(const ClusterSnapshot&);
  void open_claimed();
  void hand_over(const RedisPartitions&);
  // It claims and opens no more.
  void stop() { stopping_ = true; }

 private:
  void hand_over_those_ready();
  std::size_t share() const;
  RedisPartitions staying() const;

  NodeContext& node_;
  Heartbeat& heartbeat_;
  RedisPartitions unopened_;
  std::uint64_t moves_ = node_.crawl.client().moves();
  Time moved_;  // when `moves_` last rose
  std::atomic<bool> stopping_ = false;
  std::vector<std::future<void>> opening_;  // last, so that they end before what they use
};

}  // namespace seine
