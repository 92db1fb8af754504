#include "frontier/cluster/cluster_assignor.hpp"

namespace seine {

using namespace std::chrono_literals;

void ClusterAssignor::rebalance() {
  balancer_.drop_lost();
  if (node_.outage.on()) return;
  balancer_.give_up_surplus();
  const Duration interval = idle_ || balancer_.lacks_partitions() || budget_.is_limited() ? 100ms : 500ms;
  // Many nodes with many partitions ask less often, and together make at most 20,000 calls a second.
  const Duration affordable = 50us * heartbeat_.members().nodes.size() * node_.crawl.record().partitions;
  if (node_.clock.now() >= snapshot_time_ + std::max(interval, affordable)) {
    const ClusterSnapshot snapshot = take_snapshot();
    // A server has to be ready for the next call.
    if (!termination_.is_quiet() || node_.options.frontier.politeness.outside_clients)
      balancer_.claim_shortfall(snapshot);
  }
  balancer_.open_claimed();
}

ClusterSnapshot ClusterAssignor::take_snapshot() {
  termination_.begin();
  const SeedRouter::State seeds = seeds_.state();
  const MemberList members = heartbeat_.members();
  ClusterSnapshot snapshot = node_.crawl.snapshot();
  snapshot_time_ = node_.clock.now();

  if (!node_.options.frontier.revisits.is_set()) {
    router_.set_winding_down(snapshot.has_no_work());
    termination_.note(snapshot, seeds, members);
  }
  Progress progress = snapshot.progress(members);
  // A service that has had no URL has finished as well, as on one machine.
  const bool is_unused = node_.options.frontier.politeness.outside_clients && snapshot.events() == 0 &&
                         snapshot.has_no_work() && !seeds.has_seeds;
  const bool spent = budget_.update(snapshot, progress.stats, members.nodes.size()) &&
                     seeds_.sender().undelivered_bytes() == 0;

  const std::scoped_lock lock(mutex_);
  progress_ = std::move(progress);
  owners_.clear();
  for (const PartitionSnapshot& state : snapshot.partitions) owners_.push_back(state.owner);
  finished_at_offers_.reset();
  if (spent || is_unused || termination_.has_terminated()) finished_at_offers_ = seeds.offers;
  return snapshot;
}

std::string ClusterAssignor::owner_of(std::uint32_t partition) const {
  const std::scoped_lock lock(mutex_);
  return owners_.at(partition);
}

Leases ClusterAssignor::lease(std::size_t most, const std::function<Leases(std::size_t)>& from_partitions) {
  seeds_.end_first_seeds();
  const bool finished = has_finished();
  most = std::min(most, budget_.allowance());
  if (most == 0 || node_.outage.on()) return {.finished = finished};
  const auto whole_scope = heartbeat_.hold_whole_scope();
  if (!whole_scope) return {};

  Leases given = from_partitions(most);
  budget_.spend(std::ranges::count_if(given.leases,
                                      [](const Lease& lease) { return lease.kind != LeaseKind::robots; }));
  idle_ = given.finished;
  // A call may have brought URLs since the last snapshot.
  given.finished = finished && (given.finished || !node_.options.frontier.politeness.outside_clients);
  return given;
}

bool ClusterAssignor::has_finished() const {
  const std::uint64_t offers = seeds_.state().offers;
  const std::scoped_lock lock(mutex_);
  return finished_at_offers_ == offers;
}

std::vector<bool> ClusterAssignor::write(std::span<const Commit> commits) {
  const auto store_of = [](const Commit& commit) -> RedisStore& {
    return static_cast<RedisStore&>(commit.store());
  };
  std::vector<RedisCall> calls;
  for (const Commit& commit : commits)
    calls.push_back(store_of(commit).commit_call(commit.batch(), commit.manifest()));
  std::vector<RedisReply> replies;
  try {
    replies = node_.crawl.client().run(calls, node_.outage.patience());
  } catch (...) {
    for (const Commit& commit : commits) store_of(commit).abandon();
    throw;
  }
  std::vector<bool> taken(commits.size());
  for (std::size_t i = 0; i < commits.size(); ++i) taken[i] = store_of(commits[i]).committed(replies[i]);
  return taken;
}

void ClusterAssignor::limit_waiting(Duration patience) {
  node_.outage.give_up_at(node_.clock.now() + patience);
  balancer_.stop();
  compactor_.stop();
}

void ClusterAssignor::close() try {
  router_.deliver_last_seeds();
  if (has_finished()) compactor_.finish();
  balancer_.hand_over(partitions_of(node_));
  heartbeat_.leave();
  take_snapshot();
} catch (const StoreUnavailable& trouble) {
  node_.notify({Notice::left_without_a_commit, trouble.what()});
}

Progress ClusterAssignor::progress() const {
  const std::scoped_lock lock(mutex_);
  Progress progress = progress_;
  progress.network_down = node_.network.down();
  return progress;
}

HostReport ClusterAssignor::report(const HostRecord& record) const {
  return report_stored_host(record, node_.options.frontier.politeness, node_.clock.now());
}

std::optional<HostReport> ClusterAssignor::report_host(std::string_view name) const {
  const auto record = node_.crawl.host(name);
  return record ? std::optional(report(*record)) : std::nullopt;
}

void ClusterAssignor::scan_hosts(const std::function<void(const HostReport&)>& visit) const {
  node_.crawl.scan(Table::hosts,
                   [&](Key, std::string_view bytes) { visit(report(decode<HostRecord>(bytes))); });
}

}  // namespace seine
