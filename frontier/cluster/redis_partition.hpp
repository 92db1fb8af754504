// A node's time with one partition, from its claim until it is handed over or lost.
//
// No request may begin or go on unless `holds`, which turns false well before the lease ends in Redis.
// So the next owner, who waits out each host's delay, never meets this one at a host.
#pragma once

#include <memory>

#include "frontier/cluster/link_sender.hpp"
#include "frontier/cluster/node_context.hpp"

namespace seine {

class RedisPartition final : public OwnedPartition {
 public:
  RedisPartition(NodeContext&, std::uint32_t partition);
  ~RedisPartition() override { discard(); }

  // False if another node has it.
  bool claim();
  // Loads the partition and its filter, which may take long. Call it once the lease is being renewed.
  void load();
  // The lease was renewed by a call that was made at `asked`.
  void extend(Time asked);
  // From now on it gives no lease, and at `deadline` it ends the transfers under way.
  void begin_leaving(Time deadline) { leaving_at_ = std::min(deadline, leaving_at_.load()); }

  bool holds() const override;
  bool may_end() const override { return true; }
  bool is_lost() const override { return store.loss() != RedisStore::Loss::none; }
  bool is_leaving() const override { return leaving_at() != never; }
  bool gives_leases() const override;
  Time leaving_at() const { return leaving_at_; }

  const std::uint32_t number;
  RedisStore store;
  LinkSender sender;

 private:
  NodeContext& node_;
  std::atomic<Time> holds_until_{};
  std::atomic<Time> leaving_at_ = never;
};

using RedisPartitions = std::vector<std::shared_ptr<RedisPartition>>;

// Those that the node has now.
RedisPartitions partitions_of(NodeContext&);

}  // namespace seine
