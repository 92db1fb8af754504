#include "frontier/runtime/runtime.hpp"

#include "frontier/runtime/single_machine.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

constexpr Duration single_commit_interval = 100ms;
constexpr Duration patience_at_close = 3s;

OwnedPartition& partition_of_lease(const Lease& lease) {
  return static_cast<OwnedPartition&>(*lease.ownership);
}

}  // namespace

Runtime::Runtime(const Clock& clock, const FrontierLimits& limits, Journal* journal)
    : clock_(clock),
      batch_pages_(limits.batch_pages),
      journal_(journal),
      tasks_([this] { assignor_->limit_waiting({}); }) {}

Runtime::Runtime(Store& store, const Clock& clock, FrontierOptions options, Journal* journal)
    : Runtime(clock, options.limits, journal) {
  const auto owned = std::make_shared<OwnedPartition>();
  single_machine_ = std::make_unique<SingleMachine>(owned->open(store, clock, std::move(options), journal));
  partitions_.add(owned);
  start(*single_machine_, *single_machine_, *single_machine_, single_commit_interval);
}

Runtime::~Runtime() = default;

void Runtime::start(Assignor& assignor, Router& router, Peers& peers, Duration commit_interval) {
  peers_ = &peers;
  assignor_ = &assignor;
  router_ = &router;
  committer_.emplace(partitions_, journal_, assignor, router);
  committing_ = &tasks_.add(commit_interval, [this] {
    committer_->run_round();
    committer_->start_freezing();
    committer_->start_saving();
  });
}

std::vector<Verdict> Runtime::offer(std::span<const std::string_view> seeds, SeedSource source,
                                    std::span<const UrlMetadata> metadata) {
  std::vector<Verdict> verdicts = router_->offer(seeds, source, metadata);
  tasks_.rethrow_failure();  // which may be why the router has given up
  const BatchFill backlog = router_->backlog();
  commit_soon_if(backlog >= BatchFill::enough);
  if (backlog == BatchFill::full) tasks_.wait_until([&] { return router_->backlog() != BatchFill::full; });
  return verdicts;
}

Leases Runtime::lease(std::size_t most, std::optional<Duration> lifetime) {
  tasks_.rethrow_failure();
  return assignor_->lease(most,
                          [&](std::size_t allowed) { return lease_from_partitions(allowed, lifetime); });
}

Leases Runtime::lease_from_partitions(std::size_t most, std::optional<Duration> lifetime) {
  if (committer_->unsealed_pages() >= batch_pages_) return {};
  Leases all{.finished = true};
  const auto partitions = partitions_.list();
  const std::size_t first = next_first_++;
  for (std::size_t i = 0; i < partitions->size(); ++i) {
    const std::shared_ptr<OwnedPartition>& owned = (*partitions)[(first + i) % partitions->size()];
    // Counted before the check, so that whoever hands the partition over sees one or the other.
    ++owned->leases;
    Leases its;
    if (owned->gives_leases()) {
      owned->with_partition([&](Partition& partition) {
        its = partition.lease(most - all.leases.size(), lifetime);
        commit_soon_if(partition.batch_fill() >= BatchFill::enough);
      });
    }
    owned->leases += its.leases.size() - 1;
    for (Lease& lease : its.leases) all.leases.emplace_back(std::move(lease)).ownership = owned;
    all.ask_again = std::min(all.ask_again, its.ask_again);
    all.finished &= its.finished;
    all.any_out |= its.any_out;
    // If a read has waited for the store in vain, so would the next.
    if ((most > 0 && all.leases.size() == most) || (owned->is_lost() && waits_for_store())) break;
  }
  return all;
}

ResourceTurn Runtime::lease_resource(const std::shared_ptr<Ownership>& of_page, UrlView url) {
  auto& owned = static_cast<OwnedPartition&>(*of_page);
  ResourceTurn turn{.refusal = Fault::deferred};
  ++owned.leases;
  if (owned.holds())
    owned.with_partition([&](Partition& partition) { turn = partition.lease_resource(url); });
  if (turn.lease) {
    turn.lease->ownership = of_page;
  } else {
    --owned.leases;
  }
  return turn;
}

void Runtime::release(const Lease& lease, const Outcome& outcome) {
  partition_of_lease(lease).with_partition([&](Partition& partition) { partition.release(lease, outcome); });
}

bool Runtime::complete(const Lease& lease, const Outcome& outcome, const LinkList& links) {
  bool taken = false;
  BatchFill fill = BatchFill::none;
  OwnedPartition& owned = partition_of_lease(lease);
  owned.with_partition([&](Partition& partition) {
    taken = partition.complete(lease, outcome, links);
    fill = partition.batch_fill();
  });
  --owned.leases;
  const bool is_queued_url = lease.kind == LeaseKind::page || lease.kind == LeaseKind::sitemap;
  if (taken && outcome.status != 0 && is_queued_url) ++fetched_;
  commit_soon_if(2 * committer_->count_page() >= batch_pages_ || fill >= BatchFill::enough);
  return taken;
}

std::optional<Lease> Runtime::find_lease(Partition& partition, std::uint64_t id) {
  std::optional<Lease> lease = partition.find_lease(id);
  if (lease) lease->ownership = partitions_.find(partition.number());
  return lease && lease->ownership ? lease : std::nullopt;
}

void Runtime::sync() {
  // A URL that has made another one "seen" has to be in the commit too.
  for (const auto partitions = partitions_.list(); const auto& owned : *partitions)
    owned->with_partition([](Partition& partition) { partition.state().seen.wait_for_admissions(); });
  tasks_.run_and_wait(*committing_);
  tasks_.wait_until([&] { return router_->has_delivered(); });
}

bool Runtime::is_full() {
  return committer_->unsealed_pages() >= batch_pages_ || router_->backlog() == BatchFill::full;
}

void Runtime::commit_soon_if(bool worth_it) {
  tasks_.rethrow_failure();
  if (worth_it) tasks_.request(*committing_);
}

Partition* Runtime::single_partition() { return single_machine_ ? &single_machine_->partition() : nullptr; }

void Runtime::expect_close() { assignor_->limit_waiting(patience_at_close); }

void Runtime::close() {
  expect_close();
  tasks_.stop();
  tasks_.rethrow_failure();
  // A node does not wait for that, since the others wait for its partitions.
  if (single_machine_) committer_->wait_for_filter_work();
  assignor_->close();
}

void Runtime::stop() {
  assignor_->limit_waiting({});
  tasks_.stop();
}

}  // namespace seine
