#include "frontier/cluster/partition_balancer.hpp"

#include <algorithm>
#include <set>

namespace seine {
namespace {

using namespace std::chrono_literals;

constexpr Duration snapshot_interval = 500ms;
constexpr Duration urgent_snapshot_interval = 100ms;
constexpr Duration grace_for_transfers = 1s;
constexpr Duration grace_for_ending_them = 250ms;
// A Redis that is back, however soon, may show leases as run out whose owners still fetch. This gives them
// time to renew, or to learn what it has lost.
constexpr Duration restraint_after_trouble = 2s;
constexpr std::size_t opening_threads = 8;

std::string partitions_text(std::size_t count) {
  return std::to_string(count) + (count == 1 ? " partition" : " partitions");
}

}  // namespace

void PartitionBalancer::tend() {
  drop_lost();
  if (parts_.outage.on()) return;
  give_up_surplus();
  hand_over_those_ready();
  const Budgets& budgets = parts_.options.frontier.budgets;
  const bool urgent = idle_ || staying().size() < share() || budgets.pages != 0 || budgets.bytes != 0;
  // Many nodes with many partitions ask less often, and together make at most 20,000 calls a second.
  const Duration affordable = 50us * heartbeat_.members().nodes.size() * parts_.crawl.record().partitions;
  if (parts_.clock.now() >=
      snapshot_time_ + std::max(urgent ? urgent_snapshot_interval : snapshot_interval, affordable)) {
    look();
    if (!quiet_at_) claim_shortfall();
  }
  open_claimed();
  save_a_filter();
}

// A pass sees each partition at another moment, so mail may slip past it. Two in a row cannot both miss it:
// by the second it is in an inbox, or it has been counted.
void PartitionBalancer::look() {
  const auto quiet_before = std::exchange(quiet_at_, {});
  const SeedRouter::State seeds = seeds_.state();
  const MemberList members = heartbeat_.members();
  snapshot_ = parts_.crawl.snapshot();
  snapshot_time_ = parts_.clock.now();

  rounds_.set_winding_down(snapshot_.has_no_work());
  // Before the first link, the node that recorded the crawl may not be on the member list yet.
  const bool begun = snapshot_.events() > 0 && !members.seeds_unfinished;
  if (begun && snapshot_.has_no_work() && snapshot_.has_empty_outboxes() && !seeds.has_seeds &&
      std::ranges::none_of(members.nodes, &NodeRecord::has_seeds)) {
    quiet_at_ = {snapshot_.events(), seeds.offers};
  }
  Progress progress = snapshot_.progress(members);
  const bool spent =
      keep_budgets(progress.stats, members.nodes.size()) && seeds_.mail().undelivered_bytes() == 0;

  const std::scoped_lock lock(mutex_);
  progress_ = std::move(progress);
  finished_at_offers_.reset();
  if (spent || (quiet_at_ && quiet_at_ == quiet_before)) finished_at_offers_ = seeds.offers;
}

// True once they are spent, and this node has nothing under way.
bool PartitionBalancer::keep_budgets(const Stats& stats, std::size_t nodes) {
  const Budgets& budgets = parts_.options.frontier.budgets;
  if (budgets.pages == 0 && budgets.bytes == 0) {
    allowance_ = INT64_MAX;
    return false;
  }
  // Its own partitions count as they are now, and nothing is leased meanwhile.
  allowance_ = 0;
  std::uint64_t begun = stats.urls.fetched + stats.urls.in_flight;
  std::size_t leases = 0;
  for (const auto partitions = partitions_.list(); const auto& owned : *partitions) {
    leases += owned->leases;
    owned->with_partition([&](const Partition& partition) {
      const PartitionState& state = snapshot_.partitions[owned->number];
      const UrlStats& committed = state.manifest->stats.urls;
      const UrlStats now = partition.progress().stats.urls;
      begun +=
          now.fetched + now.in_flight - committed.fetched - (state.owner.empty() ? 0 : committed.in_flight);
    });
  }
  if ((budgets.bytes != 0 && stats.bytes >= budgets.bytes) ||
      (budgets.pages != 0 && stats.urls.fetched >= budgets.pages)) {
    return leases == 0;
  }
  // The others' figures are some passes old, so each node takes only a part of its part of what is left.
  const std::uint64_t parts = nodes > 1 ? 4 * nodes : 1;
  const std::uint64_t left = budgets.pages - std::min(begun, budgets.pages);
  allowance_ = budgets.pages == 0 ? INT64_MAX : static_cast<std::int64_t>((left + parts - 1) / parts);
  return false;
}

void PartitionBalancer::drop_lost() {
  std::map<RedisStore::Loss, std::size_t> losses;
  for (const auto partitions = partitions_.list(); const auto& owned : *partitions) {
    if (!owned->is_lost()) continue;
    ++losses[owned->store.loss()];
    partitions_.remove(owned);
  }
  const auto& notify = parts_.options.frontier.notify;
  if (const std::size_t count = losses[RedisStore::Loss::deposed])
    notify("This node has lost its lease on " + partitions_text(count) +
           ". Their last pages are fetched again.");
  if (const std::size_t count = losses[RedisStore::Loss::rolled_back]) {
    notify("Redis has lost the last commits of " + partitions_text(count) +
           ". Reloading them and their filters; the pages of those commits are fetched again.");
  }
}

std::size_t PartitionBalancer::share() const {
  const std::vector<NodeRecord> nodes = heartbeat_.members().nodes;
  const std::size_t place = std::ranges::find(nodes, parts_.id, &NodeRecord::id) - nodes.begin();
  if (place == nodes.size()) return 0;
  const std::size_t partitions = parts_.crawl.record().partitions;
  return partitions / nodes.size() + (place < partitions % nodes.size() ? 1 : 0);
}

OwnedList PartitionBalancer::staying() const {
  OwnedList partitions = *partitions_.list();
  std::erase_if(partitions, [](const auto& owned) { return owned->leaving_at() != never; });
  return partitions;
}

void PartitionBalancer::give_up_surplus() {
  OwnedList partitions = staying();
  // Not the idle ones first: the node would keep all the work, and give away none.
  std::ranges::sort(partitions, {}, [](const auto& owned) { return owned->number; });
  const Time deadline = parts_.clock.now() + grace_for_transfers;
  for (const std::size_t kept = share(); partitions.size() > kept; partitions.pop_back())
    partitions.back()->begin_leaving(deadline);
}

// Those that began to leave together go together. If the idle ones went first, one of several newcomers
// would fill its share with them, and have no work.
void PartitionBalancer::hand_over_those_ready() {
  OwnedList ready = *partitions_.list();
  std::set<Time> waiting = {never};
  for (const auto& owned : ready) {
    const Time deadline = owned->leaving_at();
    if (deadline != never && owned->leases > 0 && parts_.clock.now() < deadline + grace_for_ending_them)
      waiting.insert(deadline);
  }
  std::erase_if(ready, [&](const auto& owned) { return waiting.contains(owned->leaving_at()); });
  if (!ready.empty()) hand_over(ready);
}

void PartitionBalancer::hand_over_all() {
  // A filter that is being loaded or saved meanwhile fails at its next call, and is not missed.
  hand_over(OwnedList(*partitions_.list()));
}

void PartitionBalancer::hand_over(const OwnedList& partitions) {
  for (const auto& owned : partitions) owned->begin_leaving(parts_.clock.now());
  rounds_.settle(partitions);
  std::vector<RedisCall> calls;
  for (const auto& owned : partitions) {
    partitions_.remove(owned);
    calls.push_back(owned->store.release());
  }
  parts_.crawl.client().run(calls, parts_.outage.patience());
}

void PartitionBalancer::claim_shortfall() {
  std::vector<bool> held(snapshot_.partitions.size());
  for (const auto partitions = partitions_.list(); const auto& owned : *partitions)
    held[owned->number] = true;
  if (const std::uint64_t moves = parts_.crawl.client().moves(); std::exchange(moves_, moves) != moves)
    moved_ = parts_.clock.now();
  const bool restrained =
      parts_.clock.now() < std::max(parts_.outage.last_end(), moved_) + restraint_after_trouble;
  const std::size_t wanted = share();
  std::size_t count = staying().size();
  for (std::uint32_t number = 0; number < held.size() && !stopping_; ++number) {
    // One that is still in this node's name was lost here, and nobody else can take it yet.
    const std::string& owner = snapshot_.partitions[number].owner;
    if (held[number] || (owner.empty() ? restrained || count >= wanted : owner != parts_.id)) continue;
    const auto owned = std::make_shared<OwnedPartition>(parts_, number);
    if (!owned->claim()) continue;
    partitions_.add(owned);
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
  const OwnedList partitions = std::exchange(unopened_, {});
  for (std::size_t first = 0; first < std::min(opening_threads, partitions.size()); ++first) {
    opening_.push_back(std::async(std::launch::async, [this, partitions, first] {
      for (std::size_t i = first; i < partitions.size() && !stopping_; i += opening_threads)
        partitions[i]->open();
    }));
  }
}

// One at a time, beside all else. It shortens the log that the next owner replays.
void PartitionBalancer::save_a_filter() {
  if (saving_.valid() && saving_.wait_for(0s) != std::future_status::ready) return;
  if (saving_.valid()) saving_.get();
  for (const auto& owned : staying()) {
    owned->with_partition([&](const Partition& partition) {
      if (saving_.valid() || !partition.filter_needs_saving()) return;
      saving_ = std::async(std::launch::async,
                           [owned] { owned->with_partition([](Partition& it) { it.save_filter(); }); });
    });
  }
}

Progress PartitionBalancer::progress() const {
  const std::scoped_lock lock(mutex_);
  return progress_;
}

bool PartitionBalancer::has_finished() const {
  const std::uint64_t offers = seeds_.state().offers;
  const std::scoped_lock lock(mutex_);
  return finished_at_offers_ == offers;
}

}  // namespace seine
