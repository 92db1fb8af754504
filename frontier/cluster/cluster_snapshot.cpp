#include "frontier/cluster/cluster_snapshot.hpp"

#include <algorithm>

#include "frontier/stats/skip_examples.hpp"

namespace seine {
namespace {

double weighted(double mean, std::uint64_t weight, double other, std::uint64_t its_weight) {
  const auto whole = static_cast<double>(weight + its_weight);
  return whole == 0 ? 0 : mean + (other - mean) * static_cast<double>(its_weight) / whole;
}

void add(SeenSetStats& sum, const SeenSetStats& part) {
  sum.fill = weighted(sum.fill, sum.bytes - sum.frozen_bytes, part.fill, part.bytes - part.frozen_bytes);
  sum.keys += part.keys;
  sum.frozen_keys += part.frozen_keys;
  sum.frozen_bytes += part.frozen_bytes;
  sum.live_layers = std::max(sum.live_layers, part.live_layers);
  sum.bytes += part.bytes;
  sum.layers = std::max({sum.layers, part.layers, sum.live_layers + (sum.frozen_keys > 0 ? 1 : 0)});
  sum.error_rate = std::max(sum.error_rate, part.error_rate);
  sum.error_rate_limit = std::max(sum.error_rate_limit, part.error_rate_limit);
  sum.audit_share = std::max(sum.audit_share, part.audit_share);
  sum.at_memory_limit |= part.at_memory_limit;
}

void add(Stats& sum, const Stats& part, bool owned) {
  sum += part;
  add(sum.filter, part.filter);
  if (owned) return;
  // What a dead node had under way is queued for the next owner.
  sum.urls.in_flight -= part.urls.in_flight;
  sum.urls.queued += part.urls.in_flight;
}

// The frozen layers make the first row, and the nth live layers one row each.
void add(std::vector<LayerStats>& sum, const std::vector<StoredLayerStats>& part) {
  if (part.empty()) return;
  if (part.front().frozen && (sum.empty() || !sum.front().frozen)) sum.insert(sum.begin(), {.frozen = true});
  std::size_t row = !part.front().frozen && !sum.empty() && sum.front().frozen ? 1 : 0;
  sum.resize(std::max(sum.size(), row + part.size()));
  for (const StoredLayerStats& layer : part) {
    LayerStats& total = sum[row++];
    total.fill = weighted(total.fill, total.bytes, layer.fill, layer.bytes);
    total.keys += layer.keys;
    total.capacity += layer.capacity;
    total.bytes += layer.bytes;
  }
}

}  // namespace

bool ClusterSnapshot::has_no_work() const {
  return std::all_of(partitions.begin(), partitions.end(), [](const PartitionSnapshot& state) {
    const BacklogRange& backlog = state.manifest->backlog;
    return state.active_hosts == 0 && backlog.first == backlog.end && state.inbox == 0;
  });
}

bool ClusterSnapshot::has_empty_outboxes() const {
  return std::all_of(partitions.begin(), partitions.end(), [](auto& state) { return state.outbox == 0; });
}

std::uint64_t ClusterSnapshot::events() const {
  std::uint64_t events = 0;
  for (const PartitionSnapshot& state : partitions) {
    const Stats& stats = state.manifest->stats;
    events +=
        stats.links.verdicts.total() + stats.faults.total();  // each settled URL has a fault, if only none
  }
  return events;
}

Progress ClusterSnapshot::progress(const MemberList& members) const {
  Progress whole;
  ClusterReport& cluster = whole.cluster.emplace();
  for (const PartitionSnapshot& state : partitions) {
    const Manifest& part = *state.manifest;
    add(whole.stats, part.stats, !state.owner.empty());
    whole.counters += part.stats;
    whole.counters += part.withdrawn;
    add(whole.layers, part.layers);
    whole.hosts += part.hosts_in_use();
    whole.paused_hosts += part.paused_hosts;
    whole.active_hosts += state.active_hosts;
    whole.seed_problem_count += part.seed_problem_count;
    for (const SeedProblem& problem : part.seed_problems) {
      if (whole.seed_problems.size() < most_seed_problems) whole.seed_problems.push_back(problem);
    }
    for (const SkippedLink& skip : part.skip_examples) add_example(whole.skip_examples, skip);
    for (const SetAside& family : part.set_aside) add_set_aside(whole.set_aside, family);
    ++cluster.partitions;
    cluster.without_owner += state.owner.empty() ? 1 : 0;
    cluster.unread_batches += state.inbox;
  }
  for (const NodeRecord& node : members.nodes) {
    const auto owned = std::count_if(partitions.begin(), partitions.end(),
                                     [&](const PartitionSnapshot& state) { return state.owner == node.id; });
    cluster.nodes.push_back({node.name, static_cast<std::uint32_t>(owned), node.fetched});
  }
  std::sort(cluster.nodes.begin(), cluster.nodes.end(), [](auto& a, auto& b) { return a.name < b.name; });
  return whole;
}

}  // namespace seine
