// What a Partition tells about itself.
#include "frontier/runtime/partition.hpp"

namespace seine {

Progress Partition::progress() const {
  Progress progress{.layers = seen_.filter().layer_stats()};
  const std::scoped_lock lock(mutex_);
  progress.counters = progress.stats = manifest_.stats;
  progress.counters += manifest_.withdrawn;
  progress.stats.filter = seen_set_stats();
  progress.hosts = manifest_.hosts;
  progress.active_hosts = hosts_.active();
  progress.network_down = scheduler_.network_down();
  progress.seed_problems = manifest_.seed_problems;
  progress.seed_problem_count = manifest_.seed_problem_count;
  progress.skip_examples = manifest_.skip_examples;
  progress.set_aside = manifest_.set_aside;
  return progress;
}

std::optional<HostReport> Partition::report_host(std::string_view name) const {
  const Key key = fingerprint_(name);
  const std::scoped_lock lock(mutex_);
  if (const Host* host = hosts_.resident(key)) return scheduler_.report(*host, clock_.now());
  auto record = buffer_.read<HostRecord>(Table::hosts, key);
  if (!record) return {};
  return scheduler_.report(Host{key, std::move(*record)}, clock_.now());
}

void Partition::scan_hosts(const std::function<void(const HostReport&)>& visit) const {
  store_.scan(Table::hosts, [&](Key key, std::string_view bytes) {
    const Host stored{key, decode<HostRecord>(bytes)};
    if (stored.record.state != HostState::active) {
      visit(scheduler_.report(stored, clock_.now()));
    } else if (const auto live = report_host(stored.record.name)) {
      visit(*live);
    }
  });
}

Explanation Partition::explain(std::string_view absolute_url) const {
  const auto read = [&](Table table, Key key) {
    const std::scoped_lock lock(mutex_);
    return buffer_.get(table, key);
  };
  const auto taken_for_seen = [&](Key key) {
    return !SeenSet::is_audited(key, options_.audit_share) && seen_.filter().contains(filter_hash(key));
  };
  std::unique_lock lock(mutex_);
  const bool rebuilt = manifest_.filter_was_rebuilt;
  const bool changed = manifest_.rules_have_changed;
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

SeenSetStats Partition::seen_set_stats() const {
  const FilterStats stats = seen_.filter().stats();
  return {stats.keys,          stats.layers,           stats.bytes,
          stats.fill,          stats.error_rate,       options_.filter.error_rate,
          seen_.audit_share(), seen_.at_memory_limit()};
}

}  // namespace seine
