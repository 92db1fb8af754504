// A node's sign of life: it renews the leases, and keeps the node on the roster. The roster in turn tells of
// the other nodes, and of seeds that widen the scope.
#pragma once

#include "frontier/cluster/seed_post.hpp"
#include "frontier/cluster/tenure.hpp"

namespace seine {

class Attendance {
 public:
  Attendance(NodeParts& parts, const Tenures& tenures, SeedPost& seeds)
      : parts_(parts), tenures_(tenures), seeds_(seeds) {}

  // For one thread, several times a second. It never waits long for Redis.
  void beat();

  // Any thread may call the rest. These three throw RedisTrouble.
  void attend();
  void leave();
  void catch_up_on_scope();

  Roster roster() const;
  // Nothing while links might be judged by a scope that lacks some seeds. Keep it while taking leases: no
  // news of further seeds is taken in meanwhile, and so none of those seeds is.
  std::shared_lock<std::shared_mutex> hold_whole_scope() const;
  // Whether every tenure was renewed since Redis last may have changed servers, and lost commits.
  bool has_checked_tenures() const { return checked_at_moves_ == parts_.crawl.client().moves(); }
  void count_fetch() { ++fetched_; }

 private:
  std::string renew();
  void attend(Duration);
  void share_addresses(std::uint32_t nodes);

  NodeParts& parts_;
  const Tenures& tenures_;
  SeedPost& seeds_;
  std::atomic<std::uint64_t> fetched_ = 0;
  std::atomic<std::uint64_t> checked_at_moves_ = 0;

  Time renewed_;  // these three are `beat`'s
  int failed_beats_ = 0;
  Outage::Wait wait_;

  std::mutex attending_;  // so that no older roster replaces a newer one
  bool told_of_addresses_ = false;
  bool told_of_seeds_ = false;
  mutable std::mutex mutex_;
  Roster roster_;

  mutable std::shared_mutex scope_mutex_;  // guards these two, which change under `attending_` too
  bool scope_is_widening_ = false;
  std::uint64_t scope_chunks_wanted_ = 0;

  std::mutex catching_up_;
  std::atomic<std::uint64_t> scope_chunks_ = 0;  // that the rules have
};

}  // namespace seine
