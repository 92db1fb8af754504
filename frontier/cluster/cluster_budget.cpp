#include "frontier/cluster/cluster_budget.hpp"

namespace seine {

bool ClusterBudget::update(const ClusterSnapshot& snapshot, const Stats& stats, std::size_t nodes) {
  if (!is_limited()) {
    allowance_ = INT64_MAX;
    return false;
  }
  // Its own partitions count as they are now, and nothing is leased meanwhile.
  allowance_ = 0;
  std::uint64_t begun = stats.urls.fetched + stats.urls.in_flight;
  std::size_t leases = 0;
  for (const auto& owned : partitions_of(node_)) {
    leases += owned->leases;
    owned->with_partition([&](const Partition& partition) {
      const PartitionSnapshot& state = snapshot.partitions[owned->number];
      const UrlStats& committed = state.manifest->stats.urls;
      const UrlStats now = partition.reader().progress().stats.urls;
      begun +=
          now.fetched + now.in_flight - committed.fetched - (state.owner.empty() ? 0 : committed.in_flight);
    });
  }
  if ((budgets_.bytes != 0 && stats.bytes >= budgets_.bytes) ||
      (budgets_.pages != 0 && stats.urls.fetched >= budgets_.pages)) {
    return leases == 0;
  }
  // The others' figures are some passes old, so each node takes only a part of its part of what is left.
  const std::uint64_t parts = nodes > 1 ? 4 * nodes : 1;
  const std::uint64_t left = budgets_.pages - std::min(begun, budgets_.pages);
  allowance_ = budgets_.pages == 0 ? INT64_MAX : static_cast<std::int64_t>((left + parts - 1) / parts);
  return false;
}

}  // namespace seine
