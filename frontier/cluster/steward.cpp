#include "frontier/cluster/steward.hpp"

#include <algorithm>
#include <set>

namespace seine {
namespace {

using namespace std::chrono_literals;

constexpr Duration survey_interval = 500ms;
constexpr Duration urgent_survey_interval = 100ms;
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

void Steward::tend() {
  drop_lost();
  if (parts_.outage.on()) return;
  give_up_surplus();
  hand_over_those_ready();
  const Budgets& budgets = parts_.options.frontier.budgets;
  const bool urgent = idle_ || staying().size() < share() || budgets.pages != 0 || budgets.bytes != 0;
  // Many nodes with many partitions ask less often, and together make at most 20,000 calls a second.
  const Duration affordable = 50us * attendance_.roster().nodes.size() * parts_.crawl.record().partitions;
  if (parts_.clock.now() >=
      surveyed_ + std::max(urgent ? urgent_survey_interval : survey_interval, affordable)) {
    look();
    if (!quiet_at_) claim_shortfall();
  }
  open_claimed();
  save_a_filter();
}

// A pass sees each partition at another moment, so mail may slip past it. Two in a row cannot both miss it:
// by the second it is in an inbox, or it has been counted.
void Steward::look() {
  const auto quiet_before = std::exchange(quiet_at_, {});
  const SeedPost::State seeds = seeds_.state();
  const Roster roster = attendance_.roster();
  survey_ = parts_.crawl.survey();
  surveyed_ = parts_.clock.now();

  rounds_.set_winding_down(survey_.has_no_work());
  // Before the first link, the node that recorded the crawl may not be on the roster yet.
  const bool begun = survey_.events() > 0 && !roster.seeds_unfinished;
  if (begun && survey_.has_no_work() && survey_.has_no_outgoing_mail() && !seeds.has_seeds &&
      std::ranges::none_of(roster.nodes, &NodeRecord::has_seeds)) {
    quiet_at_ = {survey_.events(), seeds.offers};
  }
  Progress progress = survey_.progress(roster);
  const bool spent =
      keep_budgets(progress.books, roster.nodes.size()) && seeds_.mail().undelivered_bytes() == 0;

  const std::scoped_lock lock(mutex_);
  progress_ = std::move(progress);
  finished_at_offers_.reset();
  if (spent || (quiet_at_ && quiet_at_ == quiet_before)) finished_at_offers_ = seeds.offers;
}

// True once they are spent, and this node has nothing under way.
bool Steward::keep_budgets(const Books& books, std::size_t nodes) {
  const Budgets& budgets = parts_.options.frontier.budgets;
  if (budgets.pages == 0 && budgets.bytes == 0) {
    allowance_ = INT64_MAX;
    return false;
  }
  // Its own partitions count as they are now, and nothing is leased meanwhile.
  allowance_ = 0;
  std::uint64_t begun = books.urls.fetched + books.urls.in_flight;
  std::size_t leases = 0;
  for (const auto tenures = tenures_.list(); const auto& tenure : *tenures) {
    leases += tenure->leases;
    tenure->with_partition([&](const Partition& partition) {
      const PartitionState& state = survey_.partitions[tenure->number];
      const UrlBooks& committed = state.summary->books.urls;
      const UrlBooks now = partition.progress().books.urls;
      begun +=
          now.fetched + now.in_flight - committed.fetched - (state.owner.empty() ? 0 : committed.in_flight);
    });
  }
  if ((budgets.bytes != 0 && books.bytes >= budgets.bytes) ||
      (budgets.pages != 0 && books.urls.fetched >= budgets.pages)) {
    return leases == 0;
  }
  // The others' figures are some passes old, so each node takes only a part of its part of what is left.
  const std::uint64_t parts = nodes > 1 ? 4 * nodes : 1;
  const std::uint64_t left = budgets.pages - std::min(begun, budgets.pages);
  allowance_ = budgets.pages == 0 ? INT64_MAX : static_cast<std::int64_t>((left + parts - 1) / parts);
  return false;
}

void Steward::drop_lost() {
  std::map<RedisStore::Loss, std::size_t> losses;
  for (const auto tenures = tenures_.list(); const auto& tenure : *tenures) {
    if (!tenure->is_lost()) continue;
    ++losses[tenure->store.loss()];
    tenures_.remove(tenure);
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

std::size_t Steward::share() const {
  const std::vector<NodeRecord> nodes = attendance_.roster().nodes;
  const std::size_t place = std::ranges::find(nodes, parts_.id, &NodeRecord::id) - nodes.begin();
  if (place == nodes.size()) return 0;
  const std::size_t partitions = parts_.crawl.record().partitions;
  return partitions / nodes.size() + (place < partitions % nodes.size() ? 1 : 0);
}

TenureList Steward::staying() const {
  TenureList tenures = *tenures_.list();
  std::erase_if(tenures, [](const auto& tenure) { return tenure->leaving_at() != never; });
  return tenures;
}

void Steward::give_up_surplus() {
  TenureList tenures = staying();
  // Not the idle ones first: the node would keep all the work, and give away none.
  std::ranges::sort(tenures, {}, [](const auto& tenure) { return tenure->number; });
  const Time deadline = parts_.clock.now() + grace_for_transfers;
  for (const std::size_t kept = share(); tenures.size() > kept; tenures.pop_back())
    tenures.back()->begin_leaving(deadline);
}

// Those that began to leave together go together. If the idle ones went first, one of several newcomers
// would fill its share with them, and have no work.
void Steward::hand_over_those_ready() {
  TenureList ready = *tenures_.list();
  std::set<Time> waiting = {never};
  for (const auto& tenure : ready) {
    const Time deadline = tenure->leaving_at();
    if (deadline != never && tenure->leases > 0 && parts_.clock.now() < deadline + grace_for_ending_them)
      waiting.insert(deadline);
  }
  std::erase_if(ready, [&](const auto& tenure) { return waiting.contains(tenure->leaving_at()); });
  if (!ready.empty()) hand_over(ready);
}

void Steward::hand_over_all() {
  // A filter that is being loaded or saved meanwhile fails at its next call, and is not missed.
  hand_over(TenureList(*tenures_.list()));
}

void Steward::hand_over(const TenureList& tenures) {
  for (const auto& tenure : tenures) tenure->begin_leaving(parts_.clock.now());
  rounds_.settle(tenures);
  std::vector<RedisCall> calls;
  for (const auto& tenure : tenures) {
    tenures_.remove(tenure);
    calls.push_back(tenure->store.release());
  }
  parts_.crawl.client().run(calls, parts_.outage.patience());
}

void Steward::claim_shortfall() {
  std::vector<bool> held(survey_.partitions.size());
  for (const auto tenures = tenures_.list(); const auto& tenure : *tenures) held[tenure->number] = true;
  if (const std::uint64_t moves = parts_.crawl.client().moves(); std::exchange(moves_, moves) != moves)
    moved_ = parts_.clock.now();
  const bool restrained =
      parts_.clock.now() < std::max(parts_.outage.last_end(), moved_) + restraint_after_trouble;
  const std::size_t wanted = share();
  std::size_t count = staying().size();
  for (std::uint32_t number = 0; number < held.size() && !stopping_; ++number) {
    // One that is still in this node's name was lost here, and nobody else can take it yet.
    const std::string& owner = survey_.partitions[number].owner;
    if (held[number] || (owner.empty() ? restrained || count >= wanted : owner != parts_.id)) continue;
    const auto tenure = std::make_shared<Tenure>(parts_, number);
    if (!tenure->claim()) continue;
    tenures_.add(tenure);
    unopened_.push_back(tenure);
    ++count;
  }
}

// Beside all else, and some at a time: each takes a dozen round trips, and its filter may be large.
void Steward::open_claimed() {
  std::erase_if(opening_, [](std::future<void>& task) {
    const bool done = task.wait_for(0s) == std::future_status::ready;
    if (done) task.get();
    return done;
  });
  if (unopened_.empty() || !opening_.empty()) return;
  // Their URLs may come from seeds that this node has not heard of.
  attendance_.attend();
  const TenureList tenures = std::exchange(unopened_, {});
  for (std::size_t first = 0; first < std::min(opening_threads, tenures.size()); ++first) {
    opening_.push_back(std::async(std::launch::async, [this, tenures, first] {
      for (std::size_t i = first; i < tenures.size() && !stopping_; i += opening_threads) tenures[i]->open();
    }));
  }
}

// One at a time, beside all else. It shortens the log that the next owner replays.
void Steward::save_a_filter() {
  if (saving_.valid() && saving_.wait_for(0s) != std::future_status::ready) return;
  if (saving_.valid()) saving_.get();
  for (const auto& tenure : staying()) {
    tenure->with_partition([&](const Partition& partition) {
      if (saving_.valid() || !partition.filter_needs_saving()) return;
      saving_ = std::async(std::launch::async,
                           [tenure] { tenure->with_partition([](Partition& it) { it.save_filter(); }); });
    });
  }
}

Progress Steward::progress() const {
  const std::scoped_lock lock(mutex_);
  return progress_;
}

bool Steward::has_finished() const {
  const std::uint64_t offers = seeds_.state().offers;
  const std::scoped_lock lock(mutex_);
  return finished_at_offers_ == offers;
}

}  // namespace seine
