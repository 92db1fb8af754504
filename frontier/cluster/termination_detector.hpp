#pragma once

#include <algorithm>

#include "frontier/cluster/seed_router.hpp"

namespace seine {

// Tells when no node has anything left to do. A snapshot sees each partition at another moment, so a message
// may slip past it. Two in a row cannot both miss it: by the second it is in an inbox, or it has been
// counted.
class TerminationDetector {
 public:
  // Call before a snapshot is taken. If that fails, the one before does not count.
  void begin() { quiet_before_ = std::exchange(quiet_at_, {}); }
  // The seeds and the members were read before the snapshot.
  void note(const ClusterSnapshot& snapshot, const SeedRouter::State& seeds, const MemberList& members) {
    // Before the first link, the node that recorded the crawl may not be on the member list yet.
    const bool begun = snapshot.events() > 0 && !members.seeds_unfinished;
    if (begun && snapshot.has_no_work() && snapshot.has_empty_outboxes() && !seeds.has_seeds &&
        std::ranges::none_of(members.nodes, &NodeRecord::has_seeds)) {
      quiet_at_ = {snapshot.events(), seeds.offers};
    }
  }
  bool is_quiet() const { return quiet_at_.has_value(); }
  bool has_terminated() const { return is_quiet() && quiet_at_ == quiet_before_; }

 private:
  // The events and the offers of a snapshot that has found no work.
  std::optional<std::pair<std::uint64_t, std::uint64_t>> quiet_at_;
  std::optional<std::pair<std::uint64_t, std::uint64_t>> quiet_before_;
};

}  // namespace seine
