#include "frontier/cluster/store_compactor.hpp"

#include "frontier/partition/commit.hpp"

namespace seine {

void StoreCompactor::run() {
  for (const auto& owned : partitions_of(node_)) {
    const auto go_on = [&] { return !stopping_ && !owned->is_leaving() && !node_.outage.on(); };
    owned->with_partition([&](Partition&) {
      if (owned->store.is_worth_packing() && go_on()) owned->store.pack(go_on);
    });
  }
}

void StoreCompactor::finish() {
  constexpr std::uint64_t least_worth_it = 100;
  const Time deadline = node_.clock.now() + std::chrono::seconds(2);
  const auto go_on = [&] { return node_.clock.now() < deadline && !node_.outage.on(); };
  for (const auto& owned : partitions_of(node_)) {
    owned->with_partition([&](Partition& partition) {
      PartitionState& state = partition.state();
      if (owned->store.unpacked() >= least_worth_it && go_on()) owned->store.pack(go_on);
      // A large filter would take longer to save than there is time.
      const bool log_is_larger = state.locked([&] {
        return state.unsaved_keys >= 10 * least_worth_it &&
               state.unsaved_keys >= state.manifest.stats.filter.keys / 4;
      });
      if (log_is_larger && go_on()) save_filter(state);
    });
  }
}

}  // namespace seine
