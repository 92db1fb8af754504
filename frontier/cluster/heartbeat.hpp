// A node's sign of life: it renews the leases, and keeps the node on the member list. The member list in turn
// tells of the other nodes, and of seeds that widen the scope.
#pragma once

#include "frontier/cluster/redis_partition.hpp"
#include "frontier/cluster/seed_router.hpp"

namespace seine {

class Heartbeat {
 public:
  Heartbeat(NodeContext& node, SeedRouter& seeds) : node_(node), seeds_(seeds) {}

  // For one thread, several times a second. It never waits long for Redis.
  void beat();

  // Any thread may call the rest. These three throw StoreUnavailable.
  void announce();
  void leave();
  void catch_up_on_scope();

  MemberList members() const;
  // Nothing while links might be judged by a scope that lacks some seeds. Keep it while taking leases: no
  // news of further seeds is taken in meanwhile, and so none of those seeds is.
  std::shared_lock<std::shared_mutex> hold_whole_scope() const;
  // Whether every owned partition was renewed since Redis last may have changed servers, and lost commits.
  bool has_renewed_since_failover() const { return checked_at_moves_ == node_.crawl.client().moves(); }

 private:
  std::string renew();
  void announce(Duration);
  void share_addresses(std::uint32_t nodes);

  NodeContext& node_;
  SeedRouter& seeds_;
  std::atomic<std::uint64_t> checked_at_moves_ = 0;

  Time renewed_;  // these three are `beat`'s
  int failed_beats_ = 0;
  OutageTracker::Wait wait_;

  std::mutex announcing_;  // so that no older member list replaces a newer one
  bool told_of_addresses_ = false;
  bool told_of_seeds_ = false;
  mutable std::mutex mutex_;
  MemberList members_;

  mutable std::shared_mutex scope_mutex_;  // guards these two, which change under `announcing_` too
  bool scope_is_widening_ = false;
  std::uint64_t scope_chunks_wanted_ = 0;

  std::mutex catching_up_;
  std::atomic<std::uint64_t> scope_chunks_ = 0;  // that the rules have
};

}  // namespace seine
