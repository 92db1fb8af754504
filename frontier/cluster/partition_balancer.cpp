#include "frontier/cluster/partition_balancer.hpp"

#include <algorithm>
#include <set>

namespace seine {
namespace {

using namespace std::chrono_literals;

constexpr Duration grace_for_transfers = 1s;
constexpr Duration grace_for_ending_them = 250ms;
// A Redis that is back, however soon, may show leases as run out whose owners still fetch. This gives them
// time to renew, or to learn what it has lost.
constexpr Duration restraint_after_trouble = 2s;
constexpr std::size_t opening_threads = 8;

}  // namespace

void PartitionBalancer::drop_lost() {
  std::map<RedisStore::Loss, std::size_t> losses;
  for (const auto& owned : partitions_of(node_)) {
    if (!owned->is_lost()) continue;
    ++losses[owned->store.loss()];
    node_.runtime.partitions().remove(owned);
  }
  if (const std::size_t count = losses[RedisStore::Loss::fenced])
    node_.notify({.kind = Notice::partitions_deposed, .count = count});
  if (const std::size_t count = losses[RedisStore::Loss::rolled_back])
    node_.notify({.kind = Notice::partitions_rolled_back, .count = count});
}

std::size_t PartitionBalancer::share() const {
  const std::vector<NodeRecord> nodes = heartbeat_.members().nodes;
  const std::size_t place = std::ranges::find(nodes, node_.id, &NodeRecord::id) - nodes.begin();
  if (place == nodes.size()) return 0;
  const std::size_t partitions = node_.crawl.record().partitions;
  return partitions / nodes.size() + (place < partitions % nodes.size() ? 1 : 0);
}

RedisPartitions PartitionBalancer::staying() const {
  RedisPartitions partitions = partitions_of(node_);
  std::erase_if(partitions, [](const auto& owned) { return owned->is_leaving(); });
  return partitions;
}

void PartitionBalancer::give_up_surplus() {
  RedisPartitions partitions = staying();
  // Not the idle ones first: the node would keep all the work, and give away none.
  std::ranges::sort(partitions, {}, [](const auto& owned) { return owned->number; });
  const Time deadline = node_.clock.now() + grace_for_transfers;
  for (const std::size_t kept = share(); partitions.size() > kept; partitions.pop_back())
    partitions.back()->begin_leaving(deadline);
  hand_over_those_ready();
}

// Those that began to leave together go together. If the idle ones went first, one of several newcomers
// would fill its share with them, and have no work.
void PartitionBalancer::hand_over_those_ready() {
  RedisPartitions ready = partitions_of(node_);
  std::set<Time> waiting = {never};
  for (const auto& owned : ready) {
    const Time deadline = owned->leaving_at();
    if (deadline != never && owned->leases > 0 && node_.clock.now() < deadline + grace_for_ending_them)
      waiting.insert(deadline);
  }
  std::erase_if(ready, [&](const auto& owned) { return waiting.contains(owned->leaving_at()); });
  if (!ready.empty()) hand_over(ready);
}

// A filter that is being loaded or saved meanwhile fails at its next call, and is not missed.
void PartitionBalancer::hand_over(const RedisPartitions& partitions) {
  for (const auto& owned : partitions) owned->begin_leaving(node_.clock.now());
  node_.runtime.committer().stop_and_commit({partitions.begin(), partitions.end()});
  std::vector<RedisCall> calls;
  for (const auto& owned : partitions) {
    node_.runtime.partitions().remove(owned);
    calls.push_back(owned->store.release());
  }
  node_.crawl.client().run(calls, node_.outage.patience());
}

void PartitionBalancer::claim_shortfall(const ClusterSnapshot& snapshot) {
  std::vector<bool> held(snapshot.partitions.size());
  for (const auto& owned : partitions_of(node_)) held[owned->number] = true;
  if (const std::uint64_t moves = node_.crawl.client().moves(); std::exchange(moves_, moves) != moves)
    moved_ = node_.clock.now();
  const bool restrained =
      node_.clock.now() < std::max(node_.outage.last_end(), moved_) + restraint_after_trouble;
  const std::size_t wanted = share();
  std::size_t count = staying().size();
  for (std::uint32_t number = 0; number < held.size() && !stopping_; ++number) {
    // One that is still in this node's name was lost here, and nobody else can take it yet.
    const std::string& owner = snapshot.partitions[number].owner;
    if (held[number] || (owner.empty() ? restrained || count >= wanted : owner != node_.id)) continue;
    const auto owned = std::make_shared<RedisPartition>(node_, number);
    if (!owned->claim()) continue;
    node_.runtime.partitions().add(owned);
    unopened_.push_back(owned);
    ++count;
  }
}

// Beside all else, and some at a time: each takes a dozen round trips, and its filter may be large.
void PartitionBalancer::open_claimed() {
  std::erase_if(opening_, [](std::future<void>& task) {
    const bool done = task.wait_for(0s) == std::future_status::ready;
    if (done) task.get();
    return done;
  });
  if (unopened_.empty() || !opening_.empty()) return;
  // Their URLs may come from seeds that this node has not heard of.
  heartbeat_.announce();
  const RedisPartitions partitions = std::exchange(unopened_, {});
  for (std::size_t first = 0; first < std::min(opening_threads, partitions.size()); ++first) {
    opening_.push_back(std::async(std::launch::async, [this, partitions, first] {
      for (std::size_t i = first; i < partitions.size() && !stopping_; i += opening_threads)
        partitions[i]->load();
    }));
  }
}

}  // namespace seine
