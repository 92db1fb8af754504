#include "frontier/partition/partition_reader.hpp"

namespace seine {

Progress PartitionReader::progress() const {
  Progress progress{.layers = state_.seen.filter().layer_stats()};
  const std::scoped_lock lock(state_.mutex);
  progress.counters = progress.stats = state_.manifest.stats;
  progress.counters += state_.manifest.withdrawn;
  progress.stats.filter = state_.seen_set_stats();
  progress.hosts = state_.manifest.hosts_in_use();
  progress.paused_hosts = state_.manifest.paused_hosts;
  progress.active_hosts = state_.hosts.active();
  progress.network_down = state_.scheduler.network_down();
  progress.seed_problems = state_.manifest.seed_problems;
  progress.seed_problem_count = state_.manifest.seed_problem_count;
  progress.skip_examples = state_.manifest.skip_examples;
  progress.set_aside = state_.manifest.set_aside;
  return progress;
}

std::optional<HostReport> PartitionReader::report_host(std::string_view name) const {
  const Key key = state_.fingerprinter(name);
  const std::scoped_lock lock(state_.mutex);
  const Host* resident = state_.hosts.resident(key);
  if (resident != nullptr && !state_.client_queues)
    return state_.scheduler.report(*resident, state_.clock.now());
  auto record = resident != nullptr ? resident->record : state_.buffer.read<HostRecord>(Table::hosts, key);
  if (!record) return {};
  if (!record->delay) record->delay = state_.manifest.client_queues.delay;
  return state_.scheduler.report(Host{key, std::move(*record)}, state_.clock.now());
}

void PartitionReader::scan_hosts(const std::function<void(const HostReport&)>& visit) const {
  state_.store.scan(Table::hosts, [&](Key key, std::string_view bytes) {
    const Host stored{key, decode<HostRecord>(bytes)};
    if (state_.client_queues && stored.record.unfinished() + stored.record.fetched == 0) return;
    if (stored.record.state != HostState::active) {
      visit(state_.scheduler.report(stored, state_.clock.now()));
    } else if (const auto live = report_host(stored.record.name)) {
      visit(*live);
    }
  });
}

Explanation PartitionReader::explain(std::string_view absolute_url) const {
  if (state_.client_queues) return explain_client_url(absolute_url, state_.store, state_.fingerprinter);
  const auto read = [&](Table table, Key key) {
    const std::scoped_lock lock(state_.mutex);
    return state_.buffer.get(table, key);
  };
  const auto taken_for_seen = [&](Key key) {
    return !SeenSet::is_audited(key, state_.seen.audit_share()) && state_.seen.filter_has(key);
  };
  std::unique_lock lock(state_.mutex);
  const LinkStats links = state_.manifest.stats.links;
  const bool changed = state_.manifest.rules_have_changed;
  lock.unlock();
  Explanation found =
      seine::explain(absolute_url, {state_.rules, state_.fingerprinter, read, taken_for_seen,
                                    state_.options.slot ? nullptr : &state_.store, links, changed});
  if (found.finding == Explanation::Finding::accepted && found.record.state == UrlState::queued)
    explain_wait(found);
  return found;
}

// The host in memory is ahead of its record, and knows which URLs are leased.
void PartitionReader::explain_wait(Explanation& queued) const {
  const UrlView url(queued.url);
  const std::string_view key = url.authority();
  if (const auto report = report_host(key)) queued.wait = report->wait;
  const std::scoped_lock lock(state_.mutex);
  const Host* host = state_.hosts.resident(state_.fingerprinter(key));
  const QueueEntry* entry = host != nullptr ? UrlQueues::held(host->record, url) : nullptr;
  queued.place =
      entry != nullptr && entry->lease != 0 ? Explanation::Place::in_flight : Explanation::Place::in_queue;
  if (host != nullptr && entry == nullptr && queued.wait != HostWait::retries &&
      !state_.hosts.within_budget(*host))
    queued.wait = HostWait::budget;
}

}  // namespace seine
