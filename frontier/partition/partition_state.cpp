#include "frontier/partition/partition_state.hpp"

#include "base/random.hpp"
#include "frontier/admission/outlinks.hpp"
#include "frontier/partition/commit.hpp"

namespace seine {
namespace {

// About what a changed host adds to a batch.
constexpr std::size_t bytes_per_host = 128;

Manifest opening_manifest(const Store& store, const FrontierOptions& options, Time now) {
  if (auto manifest = read_manifest(store)) {
    if (options.rules.scope == ScopeKind::prefix && manifest->has_seeds_without_prefix)
      throw PrefixScopeUnavailable();
    if (manifest->client_queues.in_use != options.client_queues) {
      throw std::invalid_argument(
          options.client_queues
              ? "this directory holds another kind of crawl"
              : "this directory holds a crawl of URLFrontier's interface, which only its server can change");
    }
    // The last owner in a cluster may have been at a host just now, whatever its own clock recorded.
    if (!std::exchange(manifest->stopped_cleanly, false) || options.slot) manifest->last_recovery = now;
    manifest->version = crawl_format_version;  // each version so far only adds fields to the one before
    return std::move(*manifest);
  }
  return {.seed = options.seed.value_or(random_word()),
          .stopped_cleanly = false,
          .filter = {options.filter},
          .budgets = options.budgets.sites,
          .client_queues = {.in_use = options.client_queues}};
}

}  // namespace

PartitionState::PartitionState(Store& its_store, const Clock& its_clock, FrontierOptions its_options,
                               Journal* its_journal, FilterStart start)
    : store(its_store),
      clock(its_clock),
      journal(its_journal),
      options(std::move(its_options)),
      manifest(opening_manifest(store, options, clock.now())),
      fingerprinter(manifest.seed),
      own_rules(options.slot ? nullptr
                             : std::make_unique<Rules>(options.rules, fingerprinter,
                                                       options.skip_log != SkipLog::none)),
      rules(options.slot ? *options.slot->rules : *own_rules),
      buffer(store, options.limits.cache_bytes),
      hosts(buffer, manifest, options),
      queues(buffer, clock),
      revisits(manifest.revisits, options.revisits, hosts, queues),
      lifecycle(buffer, manifest, hosts, queues, revisits),
      scheduler(options, manifest, buffer, hosts, queues, revisits, lifecycle, rules, clock.now()),
      importance(options.order, options.limits.ranked_urls),
      outbox(options.slot, fingerprinter),
      checks{[this](UrlView url) { return locked([&] { return hosts.is_one_too_many(url); }); },
             [this](Key fingerprint) { return seen.has(fingerprint); },
             [this](Key fingerprint) {
               return locked([&] { return lifecycle.set_aside_link(fingerprint).has_value(); });
             }},
      seen(open_filter(start), store, options.audit_share, options.notify, [this] { commit(*this); }) {
  store.scan(Table::scope, [&](Key, std::string_view additions) { rules.restore_scope(additions); });
  for (Host* host : hosts.restore_active(store)) scheduler.reconsider(*host);
  if (auto changes = buffer.read<ExcludeChanges>(Table::settings, exclude_changes_key))
    rules.set_exclude_changes(std::move(*changes));
  if (options.client_queues)
    client_queues.emplace(options, store, manifest, buffer, hosts, queues, clock.now());
}

std::unique_ptr<detail::FreezingFilter> PartitionState::open_filter(FilterStart start) {
  RestoredFilter restored = restore_filter(store, manifest, options, start == FilterStart::rebuilt);
  filter_rebuilt = restored.rebuilt;
  unsaved_keys = restored.replayed;
  return std::move(restored.filter);
}

void PartitionState::read_ahead(const std::function<void(WriteBuffer::ReadAhead&)>& expect) {
  WriteBuffer::ReadAhead ahead;
  locked([&] { expect(ahead); });
  if (ahead.empty()) return;
  failure.guard([&] { ahead.fetch(store); });
  locked([&] { buffer.keep(std::move(ahead)); });
}

Candidates PartitionState::judge_links(const Referrer& page, const LinkList& links) const {
  Candidates candidates = rules.judge_links(page, links, checks);
  for (Candidates::Item& item : candidates.items) {
    if (page.kind == LeaseKind::sitemap && item.kind == LinkKind::redirect) item.kind = LinkKind::sitemap;
  }
  return candidates;
}

void PartitionState::note_modified(const Candidates& links) {
  if (!options.revisits.is_set()) return;
  std::vector<Key> keys;
  std::vector<Time> times;
  // A page that was modified earlier has had its visit since.
  const Time oldest = clock.now() - options.revisits.most;
  for (const Candidates::Item& item : links.items) {
    if (item.verdict != Verdict::seen || item.modified == Time() || item.modified < oldest) continue;
    keys.push_back(item.fingerprint);
    times.push_back(item.modified);
  }
  constexpr std::size_t keys_per_lock = 500;
  for (std::size_t first = 0; first < keys.size(); first += keys_per_lock) {
    const auto some = std::span(keys).subspan(first, std::min(keys_per_lock, keys.size() - first));
    locked([&] {
      const auto prefetched = buffer.prefetch(Table::urls, {some.begin(), some.end()});
      for (std::size_t i = first; i < first + some.size(); ++i) {
        auto record = decode<UrlRecord>(buffer.get(Table::urls, keys[i], prefetched).value_or(""));
        if (!Revisits::is_news(record, times[i])) continue;
        revisits.bring_forward(record, times[i]);
        buffer.write(Table::urls, keys[i], record);
      }
    });
  }
}

void PartitionState::enqueue(Candidates& candidates, std::string_view via, SkipLog log) {
  manifest.stats.links += candidates.stats;
  manifest_changed = true;
  const Key via_fingerprint = via.empty() ? Key() : fingerprinter(via);
  lifecycle.note_skips(candidates, via, via_fingerprint, log);
  if (!via.empty() && !options.slot) add_outlinks(buffer, via_fingerprint, candidates);
  if (manifest.depths_may_shrink && options.rules.max_depth) {
    for (const Candidates::Item& item : candidates.items) {
      if (item.verdict == Verdict::seen && item.depth < *options.rules.max_depth)
        lifecycle.shorten_way(item.fingerprint, item.depth, via_fingerprint);
    }
  }

  if (!options.order.is_breadth_first()) {
    for (Candidates::Item& item : candidates.items) {
      if (item.verdict != Verdict::accepted && item.verdict != Verdict::seen) continue;
      // A seed that is given again brings no new cash.
      if (via.empty() && item.verdict == Verdict::accepted) item.cash = 1;
      const UrlView url(candidates.url(item));
      if (importance.receive(url, item)) lifecycle.promote(url, item.fingerprint, item.boost);
    }
  }
  // The hosts are found first, so that the cache misses on their records overlap.
  std::vector<std::pair<const Candidates::Item*, Host*>> accepted;
  std::string_view last;
  for (const Candidates::Item& item : candidates.items) {
    if (item.verdict != Verdict::accepted) continue;
    const std::string_view name = UrlView(candidates.url(item)).authority();
    Host* host =
        std::exchange(last, name) == name ? accepted.back().second : &hosts.find_or_add(name, !via.empty());
    for (const void* part :
         std::array<const void*, 3>{&host->record.lanes, &host->record.queued, &host->changed}) {
      __builtin_prefetch(part);
    }
    accepted.emplace_back(&item, host);
  }
  for (const auto& [item, host] : accepted) __builtin_prefetch(host->record.lanes.data());
  for (std::size_t i = 0; i < accepted.size(); ++i) {
    const auto [item, host] = accepted[i];
    lifecycle.accept(*host, UrlView(candidates.url(*item)), *item, via, via_fingerprint,
                     options.order.by_importance);
    if (i + 1 == accepted.size() || accepted[i + 1].second != host) scheduler.reconsider(*host);
  }
}

bool PartitionState::requeue(Key fingerprint, Revisit why) {
  Host* host = lifecycle.requeue(fingerprint, why);
  if (host == nullptr) return false;
  Politeness::reset_failures(*host);
  scheduler.reconsider(*host);
  return true;
}

// A site that tests for cookies sends the visitor back to where it came from.
void PartitionState::revisit_with_cookie(const Candidates::Item& link, Key from, std::uint32_t hops) {
  if (link.kind != LinkKind::redirect || link.verdict != Verdict::seen || !link.trap_state.cookie) return;
  // In a cluster the chain may run through other partitions, so any URL that redirected passes for its start.
  const bool in_chain = options.slot
                            ? lifecycle.record(link.fingerprint).value_or(UrlRecord()).status / 100 == 3
                            : lifecycle.is_in_chain(link.fingerprint, from, hops);
  if (Host* host = in_chain ? lifecycle.requeue(link.fingerprint, Revisit::with_cookie) : nullptr)
    scheduler.reconsider(*host);
}

void PartitionState::trust(std::string_view name) {
  Host& host = hosts.find_or_add(name, false);
  if (std::exchange(host.record.trusted, true)) return;
  Politeness::reset_failures(host);
  hosts.touch(host);
}

BatchFill PartitionState::batch_fill() const {
  const FrontierLimits& limits = options.limits;
  const std::size_t bytes = buffer.open_bytes() + outbox.bytes() + hosts.changed() * bytes_per_host +
                            lifecycle.pending().skip_bytes;
  const std::size_t pages = lifecycle.pending().settled;
  if (pages >= limits.batch_pages || bytes >= limits.batch_bytes) return BatchFill::full;
  if (2 * pages >= limits.batch_pages || 2 * bytes >= limits.batch_bytes) return BatchFill::enough;
  return bytes > 0 || manifest_changed ? BatchFill::some : BatchFill::none;
}

SeenSetStats PartitionState::seen_set_stats() const {
  const std::vector<LayerStats> layers = seen.filter().layer_stats();
  const FilterStats whole = detail::sum_of(layers);
  SeenSetStats stats{whole.keys,         0,
                     whole.bytes,        whole.fill,
                     whole.error_rate,   options.filter.error_rate,
                     seen.audit_share(), seen.at_memory_limit()};
  // The filter does not count a URL that it took for another, and that the audit then found to be new.
  stats.keys = std::max(whole.keys, manifest.stats.links.verdicts[Verdict::accepted]);
  const bool has_frozen = layers.front().frozen;
  if (has_frozen)
    std::tie(stats.frozen_keys, stats.frozen_bytes) =
        std::pair(layers.front().keys + stats.keys - whole.keys, layers.front().bytes);
  // A clean stop freezes all, and leaves a live layer that the next run would make anew.
  stats.layers = has_frozen && layers.back().keys == 0 ? whole.layers - 1 : whole.layers;
  stats.live_layers = has_frozen ? stats.layers - 1 : stats.layers;
  return stats;
}

}  // namespace seine
