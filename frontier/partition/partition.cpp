#include "frontier/partition/partition.hpp"

#include <algorithm>

#include "frontier/admission/outlinks.hpp"
#include "frontier/partition/rule_changes.hpp"
#include "frontier/url/host_name.hpp"

namespace seine {
namespace {

// Queue heads are read ahead once in so many leases, and sooner when leases have had to ask the store.
constexpr std::size_t leases_per_read_ahead = 128;
constexpr std::size_t leases_per_cache_miss = 16;
constexpr std::size_t most_leases_read_ahead = 512;

// A redirect to a known URL, or to another site, counts. Otherwise no budget would bound the requests.
Refund refund_for(UrlView moved, const Candidates& links) {
  if (links.items.empty()) return Refund::none;
  const Candidates::Item& target = links.items.front();
  if (target.verdict != Verdict::accepted || !target.trap_state.comes_next) return Refund::none;
  return UrlView(links.url(target)).authority() == moved.authority() ? Refund::host : Refund::domain;
}

void expect_shorter_ways(PartitionState& state) {
  state.manifest.depths_may_shrink |=
      state.options.rules.max_depth && !state.options.slot && state.options.rules.downloads.known;
}

void note_wider_scope(PartitionState& state) {
  if (state.manifest.stats.links.verdicts[Verdict::out_of_scope] == 0) return;
  state.manifest.rules_have_changed = true;
  if (state.options.slot || !state.options.rules.downloads.known) return;
  state.manifest.rescan = std::max(state.manifest.rescan, Rescan::archived);
  expect_shorter_ways(state);
}

// A seed may be a link that was set aside, or a known URL that lay deeper.
void reconsider_as_seeds(PartitionState& state, const Candidates& seeds) {
  for (const Candidates::Item& item : seeds.items) {
    if (item.verdict == Verdict::accepted) state.lifecycle.drop_set_aside(item.fingerprint);
    if (item.verdict == Verdict::seen && state.options.rules.max_depth && !state.manifest.depths_may_shrink &&
        state.lifecycle.record(item.fingerprint).value_or(UrlRecord()).depth > 0) {
      expect_shorter_ways(state);
    }
  }
}

void trust_seeds(PartitionState& state, const Candidates& seeds, SeedSource source) {
  std::string_view last;
  for (const Candidates::Item& item : seeds.items) {
    if (item.verdict != Verdict::accepted && item.verdict != Verdict::seen) continue;
    const UrlView url(seeds.url(item));
    if (std::exchange(last, url.authority()) == url.authority()) continue;
    if (source == SeedSource::command_line || is_address(url.name()) || url.name() == "localhost")
      state.trust(url.authority());
  }
}

void reset_failures_of(PartitionState& state, const Candidates& seeds) {
  for (const Candidates::Item& item : seeds.items) {
    if (item.verdict != Verdict::accepted) continue;
    const UrlView url(seeds.url(item));
    Host& host = state.hosts.find_or_add(url.authority(), false);
    if (Politeness::given_up(host, url.secure(), state.clock.now()) != nullptr)
      Politeness::reset_failures(host);
  }
}

void note_seed_redirect(PartitionState& state, const Lease& lease, const Outcome& outcome) {
  const std::string& target = outcome.location.empty() ? outcome.refresh : outcome.location;
  if (lease.depth > 0 || lease.kind != LeaseKind::page || target.empty()) return;
  std::string additions = state.rules.note_redirect(UrlView(lease.url), UrlView(target));
  if (!additions.empty())
    state.locked([&] {
      state.buffer.put(Table::scope, {state.manifest.scope_chunks++, 0}, std::move(additions));
    });
}

// robots.txt has no record among the URLs, through which a rescan would find its links.
void keep_sitemaps(PartitionState& state, const Lease& robots, const LinkList& links) {
  if (state.options.slot) return;
  SitemapList list{robots.url};
  for (std::size_t i = 0; i < links.size(); ++i) list.links.emplace_back(links[i].text);
  state.buffer.write(Table::sitemaps, state.fingerprinter(robots.url), list);
}

void follow_up_redirect(PartitionState& state, const Lease& lease, const Outcome& outcome,
                        const Candidates& links) {
  for (const Candidates::Item& item : links.items) {
    // Its host may have been over budget just before the refund.
    if (item.verdict == Verdict::accepted && item.trap_state.comes_next)
      state.scheduler.reconsider(state.hosts.find_or_add(UrlView(links.url(item)).authority(), true));
    if (item.kind != LinkKind::redirect) continue;
    if (item.verdict == Verdict::out_of_scope && lease.depth == 0 && !lease.trap_state.asset)
      state.lifecycle.note_stray_redirect(lease.url, links.url(item));
    if (!outcome.location.empty())
      state.revisit_with_cookie(item, state.fingerprinter(lease.url), lease.trap_state.hops);
  }
}

}  // namespace

Partition::Partition(Store& store, const Clock& clock, FrontierOptions options, Journal* journal,
                     FilterStart start)
    : state_(store, clock, std::move(options), journal, start) {
  if (journal != nullptr) journal->open(state_.manifest.journal_mark);
  remove_other_filter_files(store, state_.manifest.filter.file);
  if (state_.filter_rebuilt) save_filter(state_);
  adopt_rules(state_);
  // The store has to say that a run is under way before that run contacts any host.
  commit_mark(state_);
  adopt_budgets(state_);
  adopt_revisit_bounds(state_);
}

std::vector<Verdict> Partition::offer(std::span<const std::string_view> seeds, SeedSource source,
                                      std::span<const UrlMetadata> metadata) {
  Candidates candidates = state_.failure.guard([&] { return state_.rules.judge_seeds(seeds, source); });
  for (std::size_t i = 0; i < metadata.size(); ++i) candidates.items.at(i).metadata = &metadata[i];
  state_.admit(candidates, [&] {
    if (!candidates.scope_additions.empty()) {
      if (Scope::widens(candidates.scope_additions)) note_wider_scope(state_);
      state_.buffer.put(Table::scope, {state_.manifest.scope_chunks++, 0},
                        std::move(candidates.scope_additions));
    }
    state_.manifest.has_seeds_without_prefix |=
        state_.options.rules.scope != ScopeKind::prefix && !seeds.empty();
    reconsider_as_seeds(state_, candidates);
    state_.enqueue(candidates, {}, state_.options.skip_log);
    trust_seeds(state_, candidates, source);
    if (source == SeedSource::person) reset_failures_of(state_, candidates);
  });
  std::vector<Verdict> verdicts;
  verdicts.reserve(seeds.size());
  for (const Candidates::Item& item : candidates.items) verdicts.push_back(item.verdict);
  return verdicts;
}

Leases Partition::lease(std::size_t most, std::optional<Duration> lifetime) {
  if (most > 0 && needs_read_ahead_.exchange(false))
    read_queue_heads(std::min(most + leases_per_read_ahead, most_leases_read_ahead));
  return state_.locked([&] {
    if (state_.batch_fill() == BatchFill::full) return Leases();
    const Time now = state_.clock.now();
    Leases given = state_.scheduler.lease(most, lifetime ? now + *lifetime : never, now);
    leases_given_ += given.leases.size();
    if (const std::uint64_t reads = leases_given_ + leases_per_cache_miss * state_.buffer.cache_misses();
        reads >= next_read_ahead_) {
      next_read_ahead_ = reads + leases_per_read_ahead;
      needs_read_ahead_ = true;
    }
    return given;
  });
}

// A host of the backlog takes three passes: for its place there, for its record, and for its queue.
void Partition::read_queue_heads(std::size_t leases) {
  bool is_whole = false;
  for (int pass = 0; pass < 3 && !is_whole; ++pass) {
    state_.read_ahead([&](WriteBuffer::ReadAhead& ahead) {
      is_whole = state_.scheduler.expect_reads(leases, state_.clock.now(), ahead);
    });
  }
}

ResourceTurn Partition::lease_resource(UrlView url) {
  return state_.locked([&] { return state_.scheduler.lease_resource(url, state_.clock.now()); });
}

void Partition::release(const Lease& lease, const Outcome& outcome) {
  state_.locked([&] { state_.scheduler.release(lease.id, outcome, state_.clock.now()); });
}

bool Partition::complete(const Lease& lease, const Outcome& outcome, const LinkList& links) {
  const auto drop_earlier_links = [&] {
    if (!state_.options.slot && lease.kind != LeaseKind::resource && replaces_outlinks(outcome))
      clear_outlinks(state_.buffer, state_.fingerprinter(lease.url));
  };
  // The filter cannot take a link back, so the lease is made safe from expiry before any is offered.
  const bool claimed = state_.locked([&] {
    if (!state_.scheduler.claim(lease.id, outcome, state_.clock.now())) return false;
    state_.manifest_changed = true;
    if (links.empty()) {
      drop_earlier_links();
      state_.scheduler.finish(lease.id, outcome, state_.clock.now());
    }
    return true;
  });
  if (!claimed) return false;

  Referrer page{UrlView(lease.url), lease.depth, lease.trap_state, lease.kind, outcome.status / 100 == 3};
  page.trap_state.cookie |= outcome.set_cookie;
  Candidates candidates;
  state_.failure.guard([&] {
    note_seed_redirect(state_, lease, outcome);
    if (!links.empty()) candidates = state_.judge_links(page, links);
    if (lease.kind == LeaseKind::page && outcome.status / 100 == 2)
      state_.rules.detect_traps(page, links.content, state_.seen.unknown_among(candidates), state_.checks,
                                candidates);
  });
  if (links.empty()) return true;
  if (state_.options.order.by_importance) {
    state_.locked([&] {
      state_.importance.share_cash(page.url, state_.fingerprinter(lease.url), lease.boost, candidates);
    });
  }
  const Outbox::Foreign foreign =
      state_.failure.guard([&] { return state_.outbox.divert(candidates, page.url); });
  state_.admit(candidates, [&] {
    state_.outbox.add(foreign, candidates, lease.url);
    drop_earlier_links();
    state_.lifecycle.note_set_aside(candidates);
    // It was fetched out of turn, so a later page may have a shorter way to its links.
    if ((lease.trap_state.depth_first || !state_.options.order.is_breadth_first()) &&
        candidates.stats.verdicts[Verdict::accepted] > 0)
      expect_shorter_ways(state_);
    state_.enqueue(candidates, lease.url, outcome.logged ? SkipLog::none : state_.options.skip_log);
    state_.scheduler.finish(lease.id, outcome, state_.clock.now(), refund_for(page.url, candidates));
    follow_up_redirect(state_, lease, outcome, candidates);
    if (lease.kind == LeaseKind::robots) keep_sitemaps(state_, lease, links);
  });
  state_.note_modified(candidates);
  return true;
}

std::optional<Lease> Partition::find_lease(std::uint64_t id) {
  return state_.locked([&] { return state_.scheduler.find(id); });
}

std::optional<UrlState> Partition::forget(std::string_view canonical_url) {
  return state_.locked([&]() -> std::optional<UrlState> {
    // It may be a seed, or have been accepted before its parameter was named.
    std::string url(canonical_url);
    if (!state_.rules.stripper().empty() && !state_.lifecycle.record(url))
      state_.rules.stripper().strip(url, 0);
    const auto record = state_.lifecycle.record(url);
    if (!record) return {};
    state_.requeue(state_.fingerprinter(url), Revisit::forgotten);
    return record->state;
  });
}

BatchFill Partition::batch_fill() {
  const std::scoped_lock lock(state_.mutex);
  return state_.batch_fill();
}

std::uint64_t Partition::next_commit() {
  return state_.locked([&] {
    state_.manifest_changed = true;
    return state_.commits_sealed + 1;
  });
}

bool Partition::has_made(std::uint64_t commit) {
  const std::scoped_lock after_any_under_way(state_.committing);
  return state_.locked([&] { return state_.commits_made >= commit; });
}

void Partition::stop() {
  state_.locked([&] {
    state_.scheduler.recall(state_.clock.now());
    state_.manifest.stopped_cleanly = true;
    state_.manifest_changed = true;
  });
}

void Partition::close() {
  stop();
  commit(state_);

  // A stop has to be quick, and a short log is replayed faster than a large filter is written.
  constexpr std::uint64_t quickly_saved = 256 << 20;
  try {
    if (state_.locked(
            [&] { return state_.unsaved_keys > 0 && state_.manifest.stats.filter.bytes <= quickly_saved; }))
      save_filter(state_);
  } catch (const std::runtime_error& error) {
    state_.options.notify({Notice::filter_not_saved, error.what()});
  }
}

}  // namespace seine
