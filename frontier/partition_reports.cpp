// What a Partition tells about itself.
#include "frontier/partition.hpp"

namespace seine {

Progress Partition::progress() const {
  Progress progress{.layers = seen_.filter().layer_stats()};
  const std::scoped_lock lock(mutex_);
  progress.counters = progress.books = summary_.books;
  progress.counters += summary_.withdrawn;
  progress.books.filter = filter_books();
  progress.hosts = summary_.hosts;
  progress.active_hosts = hosts_.active();
  progress.network_down = dispatcher_.network_down();
  progress.seed_problems = summary_.seed_problems;
  progress.seed_problem_count = summary_.seed_problem_count;
  progress.skip_examples = summary_.skip_examples;
  progress.set_aside = summary_.set_aside;
  return progress;
}

std::optional<HostReport> Partition::report_host(std::string_view name) const {
  const Key key = fingerprint_(name);
  const std::scoped_lock lock(mutex_);
  if (const Host* host = hosts_.resident(key)) return dispatcher_.report(*host, clock_.now());
  auto record = ledger_.read<HostRecord>(Table::hosts, key);
  if (!record) return {};
  return dispatcher_.report(Host{key, std::move(*record)}, clock_.now());
}

void Partition::scan_hosts(const std::function<void(const HostReport&)>& visit) const {
  store_.scan(Table::hosts, [&](Key key, std::string_view bytes) {
    const Host stored{key, decode<HostRecord>(bytes)};
    if (stored.record.standing != Standing::active) {
      visit(dispatcher_.report(stored, clock_.now()));
    } else if (const auto live = report_host(stored.record.name)) {
      visit(*live);
    }
  });
}

Explanation Partition::explain(std::string_view absolute_url) const {
  const auto read = [&](Table table, Key key) {
    const std::scoped_lock lock(mutex_);
    return ledger_.get(table, key);
  };
  const auto taken_for_seen = [&](Key key) {
    return !SeenSet::is_audited(key, options_.audit_share) && seen_.filter().contains(filter_hash(key));
  };
  std::unique_lock lock(mutex_);
  const bool rebuilt = summary_.filter_was_rebuilt;
  const bool changed = summary_.rules_have_changed;
  lock.unlock();
  Explanation found =
      seine::explain(absolute_url, {rules_, fingerprint_, read, taken_for_seen, rebuilt, changed});
  if (found.finding == Explanation::Finding::accepted && found.record.state == UrlState::queued)
    explain_wait(found);
  return found;
}

// The host in memory is ahead of its record, and knows which URLs are leased.
void Partition::explain_wait(Explanation& queued) const {
  const UrlView url(queued.url);
  if (const auto report = report_host(url.authority())) queued.wait = report->wait;
  const std::scoped_lock lock(mutex_);
  const Host* host = hosts_.resident(fingerprint_(url.authority()));
  const QueueEntry* entry =
      host != nullptr ? HostQueues::held(host->record, url.secure(), url.target()) : nullptr;
  queued.place =
      entry != nullptr && entry->lease != 0 ? Explanation::Place::in_flight : Explanation::Place::in_queue;
  if (host != nullptr && entry == nullptr && queued.wait != HostWait::retries && !hosts_.within_budget(*host))
    queued.wait = HostWait::budget;
}

FilterBooks Partition::filter_books() const {
  const FilterStats stats = seen_.filter().stats();
  return {stats.keys,          stats.layers,           stats.bytes,
          stats.fill,          stats.error_rate,       options_.filter.error_rate,
          seen_.audit_share(), seen_.at_memory_limit()};
}

}  // namespace seine
