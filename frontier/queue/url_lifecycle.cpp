#include "frontier/queue/url_lifecycle.hpp"

#include <algorithm>

#include "frontier/model/fault_policy.hpp"
#include "frontier/model/last_good.hpp"
#include "frontier/stats/skip_examples.hpp"

namespace seine {
namespace {

// Has the bytes of a UrlRecord with only these set, and is much quicker to encode.
struct NewUrlRecord {
  std::uint32_t depth;
  Key via;
  UrlState state = UrlState::queued;

  void fields(auto& io) { io(state, depth, via); }
};

// Where a URL with this fault is counted. Null if the fault drops none.
std::uint64_t UrlStats::*dropped_count(Fault fault) {
  switch (fault) {
    case Fault::robots:
    case Fault::robots_unavailable:
      return &UrlStats::dropped_by_robots;
    case Fault::private_address:
      return &UrlStats::dropped_as_private;
    case Fault::excluded:
      return &UrlStats::dropped_as_excluded;
    case Fault::removed:
      return &UrlStats::removed;
    default:
      return nullptr;
  }
}

UrlState state_after(Fault fault, int status) {
  if (dropped_count(fault) != nullptr) return UrlState::dropped;
  return status != 0 ? UrlState::fetched : UrlState::failed;
}

void count(Stats& stats, const UrlRecord& url, int change) {
  stats.faults[url.fault] += change;
  if (url.state == UrlState::fetched) {
    stats.urls.fetched += change;
    stats.rendering.count(url.rendering, change);
    stats.statuses[url.status < 600 ? url.status / 100 : 0] += change;
  } else if (url.state == UrlState::failed) {
    stats.urls.failed += change;
  } else {
    stats.urls.*dropped_count(url.fault) += change;
  }
}

// Null if the URL has no error, or is among its host's failed ones.
std::uint64_t HostErrors::*error_count(const UrlRecord& url) {
  if (url.state == UrlState::failed) return nullptr;
  if (url.state == UrlState::fetched && url.status >= 400)
    return url.status < 500 ? &HostErrors::client : &HostErrors::server;
  return is_error(url.fault) && url.fault != Fault::unwanted_type ? &HostErrors::other : nullptr;
}

void count(HostRecord& host, const UrlRecord& url, int change) {
  // A folder of an earlier format has URLs whose errors were never counted.
  if (const auto errors = error_count(url); errors != nullptr && (change > 0 || host.errors.*errors > 0))
    host.errors.*errors += change;
  if (url.state == UrlState::fetched) host.fetched += change;
  if (url.state == UrlState::failed) host.failed += change;
}

// A seed, or where one redirects to. A seed's assets have its depth too.
bool stands_for_seed(const QueueEntry& entry) {
  return entry.depth == 0 && (entry.via.empty() || (entry.trap_state.hops > 0 && !entry.trap_state.asset));
}

void remove_held(Host& host, QueueEntry& entry) {
  std::vector<QueueEntry>& held = host.record.held;
  if (&entry != &held.back()) entry = std::move(held.back());
  held.pop_back();
  if (held.empty() && host.record.queued == 0) held.shrink_to_fit();
}

}  // namespace

UrlLifecycle::UrlLifecycle(WriteBuffer& buffer, Manifest& manifest, HostTable& hosts, UrlQueues& queues,
                           Revisits& revisits)
    : buffer_(buffer),
      manifest_(manifest),
      hosts_(hosts),
      queues_(queues),
      revisits_(revisits),
      fingerprint_(manifest.seed) {
  UrlStats& urls = manifest_.stats.urls;
  urls.queued += std::exchange(urls.in_flight, 0);  // no lease outlasts the process
}

void UrlLifecycle::accept(Host& host, UrlView url, const Candidates::Item& item, std::string_view via,
                          Key via_fingerprint, bool may_move) {
  scratch_.secure = url.secure();
  scratch_.depth = item.depth;
  scratch_.via = via;
  scratch_.trap_state = item.trap_state;
  scratch_.sitemap = item.kind == LinkKind::sitemap;
  scratch_.metadata = item.metadata != nullptr ? *item.metadata : UrlMetadata();
  scratch_.target = url.with_route_in_target().target();
  scratch_.boost = item.boost;
  scratch_.generation = may_move ? 1 : 0;
  queues_.push(host.record, scratch_);
  hosts_.touch(host);
  if (may_move) {
    buffer_.put_new_url(item.fingerprint, encode(UrlRecord{.depth = item.depth,
                                                           .via = via_fingerprint,
                                                           .sitemap = scratch_.sitemap,
                                                           .metadata = scratch_.metadata,
                                                           .trap_state = item.trap_state,
                                                           .generation = scratch_.generation,
                                                           .boost = item.boost}));
  } else if (scratch_.sitemap) {
    buffer_.write(Table::urls, item.fingerprint,
                  UrlRecord{.depth = item.depth, .via = via_fingerprint, .sitemap = true});
  } else {
    buffer_.put_new_url(item.fingerprint, encode(NewUrlRecord{item.depth, via_fingerprint}));
  }
  pending_.accepted.push_back(item.fingerprint);
  ++manifest_.stats.urls.queued;
}

void UrlLifecycle::note_skips(const Candidates& candidates, std::string_view via, Key via_fingerprint,
                              SkipLog log) {
  for (auto [fingerprint, refusal] : candidates.refusals) {
    refusal.via = via_fingerprint;
    buffer_.write(Table::refusals, refusal_key(fingerprint, refusal.reason), refusal);
  }

  // Once there are examples, one page in many is enough to keep them fresh.
  constexpr std::uint64_t pages_per_example = 32;
  const bool stale = via.empty() || manifest_.stats.urls.fetched < 10 * pages_per_example ||
                     via_fingerprint.high % pages_per_example == 0;
  const auto lacks_example = [&](const SkippedLink& skip) {
    return std::ranges::find(manifest_.skip_examples, skip.reason, &SkippedLink::reason) ==
           manifest_.skip_examples.end();
  };
  if (log == SkipLog::none && !stale && std::ranges::none_of(candidates.skips, lacks_example)) return;

  std::array<std::optional<SkippedLink>, verdict_names.size()> examples;
  const auto note = [&](SkippedLink skip, bool logged) {
    skip.via = via;
    if (logged) {
      pending_.skip_bytes += sizeof skip + skip.url.size() + via.size();
      pending_.skips.push_back(skip);
    }
    examples[static_cast<std::size_t>(skip.reason)] = std::move(skip);
  };
  for (const SkippedLink& skip : candidates.skips) note(skip, log != SkipLog::none);
  // Unless all repeats are logged, one that the page picks at random is enough.
  std::uint64_t repeats = 0;
  const std::uint64_t example =
      via_fingerprint.low % std::max<std::uint64_t>(candidates.stats.verdicts[Verdict::seen], 1);
  for (const Candidates::Item& item : candidates.items) {
    if (item.verdict == Verdict::seen && (repeats++ == example || log == SkipLog::all)) {
      note({Verdict::seen, std::string(candidates.url(item))}, log == SkipLog::all);
    }
  }
  for (std::optional<SkippedLink>& skip : examples) {
    if (skip) add_example(manifest_.skip_examples, std::move(*skip));
  }
}

void UrlLifecycle::note_set_aside(const Candidates& links) {
  if (links.stats.traps[Trap::fruitless] == 0) return;
  for (const Candidates::Item& item : links.items) {
    if (item.verdict == Verdict::trap && item.kind != LinkKind::redirect)
      add_set_aside(manifest_.set_aside, {item.trap_state.families[0], std::string(links.url(item)), 1});
  }
}

std::optional<Refusal> UrlLifecycle::set_aside_link(Key fingerprint) const {
  if (manifest_.stats.links.traps[Trap::fruitless] == 0) return {};
  auto refusal = buffer_.read<Refusal>(Table::refusals, fingerprint);
  return refusal && refusal->reason == Verdict::trap && refusal->trap == Trap::fruitless ? refusal
                                                                                         : std::nullopt;
}

void UrlLifecycle::drop_set_aside(Key fingerprint) {
  const auto refusal = set_aside_link(fingerprint);
  if (!refusal) return;
  buffer_.erase(Table::refusals, fingerprint);
  LinkStats& links = manifest_.stats.links;
  --links.traps[Trap::fruitless];
  --links.verdicts[Verdict::trap];
  ++links.verdicts[Verdict::seen];
  ++manifest_.withdrawn.links.verdicts[Verdict::trap];
  --manifest_.withdrawn.links.verdicts[Verdict::seen];
  std::erase_if(manifest_.set_aside,
                [&](const SetAside& family) { return family.first_url == refusal->url; });
}

void UrlLifecycle::start(QueueEntry& entry, std::uint64_t lease) {
  entry.lease = lease;
  --manifest_.stats.urls.queued;
  ++manifest_.stats.urls.in_flight;
}

void UrlLifecycle::stop(QueueEntry& entry) {
  entry.lease = 0;
  --manifest_.stats.urls.in_flight;
  ++manifest_.stats.urls.queued;
}

void UrlLifecycle::settle(Host& host, QueueEntry& entry, const Outcome& outcome, Time now, Refund refund) {
  std::string url = host.record.url_of(entry);
  const Key fingerprint = fingerprint_(url);
  const bool is_news = entry.revisit == Revisit::no && !manifest_.depths_may_shrink;
  UrlRecord settled = is_news ? UrlRecord() : record(fingerprint).value();
  if (manifest_.depths_may_shrink && settled.depth < entry.depth) {
    entry.depth = settled.depth;
    entry.via = settled.via == Key() ? "" : record(settled.via).value_or(UrlRecord()).url;
    shallower_pages_.push_back(fingerprint);
  }
  const bool unchanged = outcome.status == 304 && settled.status / 100 == 2;
  // At a later visit, the target is no longer new.
  const bool moves_as_before = outcome.status / 100 == 3 && outcome.location == settled.leads_to;
  settled.refund = moves_as_before ? std::max(refund, settled.refund) : refund;
  if (settled.refund != Refund::none) {
    hosts_.charge(host, -1);
    hosts_.charge(host, +1, settled.refund);
  }
  // The test for cookies belongs to the first visit, and a URL that was dropped has had none.
  const bool is_first_visit =
      settled.url.empty() || entry.revisit == Revisit::with_cookie ||
      (settled.status == 0 && dropped_count(settled.fault) != nullptr && !revisits_.bounds().is_set());
  const auto earlier = is_first_visit ? std::nullopt : std::optional<EarlierVisit>(settled);
  keep_last_good(settled, outcome, unchanged);
  // Without any answer, the record keeps that of an earlier visit, which a later 304 may confirm.
  const std::uint16_t status = outcome.status != 0 ? outcome.status : entry.last_status;
  if (!unchanged && status != 0) {
    settled.status = status;
    settled.validators = {};
  }
  if (!unchanged && outcome.status != 0) {
    settled.type = outcome.type;
    settled.bytes = outcome.bytes;
    // Neither an error nor a part of a page must pass for the page when the server says that nothing has
    // changed.
    // Nor does an unchanged response say that a page's scripts bring nothing new.
    if (outcome.status / 100 == 2 && outcome.fault == Fault::none && !is_rendered(outcome.rendering.reason))
      settled.validators = outcome.validators;
    settled.archive = outcome.archive;
    settled.has_header_links = outcome.has_header_links;
    settled.rendering = outcome.rendering;
    const bool redirects = outcome.status / 100 == 3 && !outcome.location.empty();
    settled.location = redirects ? fingerprint_(outcome.location) : Key();
    settled.leads_to = redirects ? outcome.location : outcome.refresh;
  }
  settled.state = state_after(outcome.fault, status);
  settled.fault = outcome.fault;
  settled.given_up_until = outcome.given_up_until;
  settled.depth = entry.depth;
  // A revisit's entry cannot name a robots.txt, which has no record.
  if (!entry.via.empty()) settled.via = fingerprint_(entry.via);
  settled.url = url;
  settled.time = now;
  settled.sitemap = entry.sitemap;
  settled.metadata = entry.metadata;
  settled.generation = entry.generation;
  settled.boost = entry.boost;
  settled.trap_state = entry.trap_state;
  settled.revisited_with_cookie = entry.revisit == Revisit::with_cookie;
  note_visit(settled, earlier, outcome);
  const bool answered = settled.state == UrlState::fetched;
  if (stands_for_seed(entry) && outcome.fault != Fault::removed && (!answered || status >= 400))
    note_seed_problem(settled, {url, outcome.fault, outcome.detail, answered ? status : std::uint16_t{0}});
  buffer_.write(Table::urls, fingerprint, settled);

  --manifest_.stats.urls.queued;
  count(manifest_.stats, settled, +1);
  count(host.record, settled, +1);
  ++pending_.settled;
  if (settled.state == UrlState::dropped) {
    hosts_.charge(host, -1);
  } else {
    report(std::move(url), entry, outcome, false, now);
  }
  remove_held(host, entry);
  hosts_.touch(host);
}

void UrlLifecycle::note_visit(UrlRecord& settled, const std::optional<EarlierVisit>& earlier,
                              const Outcome& outcome) {
  if (earlier) {
    const bool changed = note_changes(settled, *earlier, outcome);
    if (outcome.status != 0) ++manifest_.stats.revisits.made;
    if (changed) ++manifest_.stats.revisits.changed;
    if (const RevisitBounds bounds = revisits_.bounds(); bounds.is_set())
      adapt_interval(settled.history, std::max(settled.time - earlier->time, Duration()), changed, bounds);
  } else {
    settled.history.digest = outcome.digest;
  }
  revisits_.schedule(settled);
}

void UrlLifecycle::retry(Host& host, QueueEntry& entry, const Outcome& outcome, Duration wait, Time now) {
  report(host.record.url_of(entry), entry, outcome, true, now);
  ++entry.attempts;
  if (outcome.fault == Fault::lease_expired) ++entry.expiries;
  if (outcome.status != 0) entry.last_status = outcome.status;
  hosts_.touch(host);
  // Moving it would give it its attempts back.
  if (auto known =
          entry.attempts == 1 && entry.generation != 0 ? record(host.record.url_of(entry)) : std::nullopt) {
    known->boost = INT8_MAX;
    buffer_.write(Table::urls, fingerprint_(host.record.url_of(entry)), *known);
  }
  if (wait == Duration()) return;
  entry.not_before = now + wait;
  queues_.push(host.record, entry);
  remove_held(host, entry);
}

Host* UrlLifecycle::requeue(Key fingerprint, Revisit why) {
  auto known = record(fingerprint);
  if (!known || known->state == UrlState::queued) return nullptr;
  if (why == Revisit::with_cookie && known->revisited_with_cookie) return nullptr;

  const UrlView url(known->url);
  Host& host = hosts_.find_or_add(url.authority(), false);
  unsettle(host, fingerprint, *known);
  queues_.push(host.record, entry_for(url, *known, why));
  return &host;
}

QueueEntry& UrlLifecycle::requeue_held(Host& host, Key fingerprint, UrlRecord known, Revisit why) {
  hosts_.charge(host, +1);
  unsettle(host, fingerprint, known);
  return host.record.held.emplace_back(entry_for(UrlView(known.url), known, why));
}

QueueEntry* UrlLifecycle::begin_revisit(Host& host, QueueEntry& entry, bool postponed, Time now) {
  const Key fingerprint = fingerprint_(host.record.url_of(entry));
  UrlRecord known = record(fingerprint).value();
  const bool stands = Revisits::stands(entry, known);
  remove_held(host, entry);
  if (!stands) return nullptr;
  // A URL that was dropped has not been charged to the budgets yet.
  postponed |= known.state == UrlState::dropped && !hosts_.within_budget(host);
  if (!postponed && revisits_.bounds().is_set())
    return &requeue_held(host, fingerprint, std::move(known), Revisit::if_changed);
  revisits_.schedule(known, now);
  buffer_.write(Table::urls, fingerprint, known);
  return nullptr;
}

void UrlLifecycle::promote(UrlView url, Key fingerprint, std::int8_t boost) {
  auto known = record(fingerprint);
  // Only a record that was made to move has a generation.
  if (!known || !known->url.empty() || known->generation == 0 || known->boost >= boost ||
      known->trap_state.depth_first)
    return;
  Host& host = hosts_.find_or_add(url.authority(), false);
  if (UrlQueues::held(host.record, url) != nullptr) return;
  QueueEntry entry = entry_for(url, *known, Revisit::no);
  const QueueEntry earlier = entry;
  entry.generation = ++known->generation;
  entry.boost = known->boost = boost;
  queues_.push(host.record, entry);
  queues_.cancel(host.record, earlier);
  buffer_.write(Table::urls, fingerprint, *known);
  hosts_.touch(host);
}

void UrlLifecycle::unsettle(Host& host, Key fingerprint, UrlRecord& known) {
  hosts_.touch(host);
  if (known.state != UrlState::dropped) hosts_.charge(host, -1, known.refund);
  drop_seed_problem(known);

  count(manifest_.stats, known, -1);
  count(manifest_.withdrawn, known, +1);
  count(host.record, known, -1);
  ++manifest_.stats.urls.queued;
  known.state = UrlState::queued;
  buffer_.write(Table::urls, fingerprint, known);
}

QueueEntry UrlLifecycle::entry_for(UrlView url, const UrlRecord& known, Revisit why) const {
  const auto via = known.via == Key() ? std::nullopt : record(known.via);
  return {.secure = url.secure(),
          .target = std::string(url.with_route_in_target().target()),
          .depth = known.depth,
          .via = via ? via->url : std::string(),
          .trap_state = why == Revisit::with_cookie
                            ? TrapState{.asset = known.trap_state.asset,
                                        .referrer_policy = known.trap_state.referrer_policy}
                            : known.trap_state,
          .sitemap = known.sitemap,
          .revisit = why,
          .metadata = known.metadata,
          .generation = known.generation,
          .boost = known.boost};
}

void UrlLifecycle::shorten_way(Key fingerprint, std::uint32_t depth, Key via) {
  auto known = record(fingerprint);
  if (!known || known->depth <= depth) return;
  known->depth = depth;
  known->via = via;
  buffer_.write(Table::urls, fingerprint, *known);
  // The entry of a queued URL keeps the old depth until the URL is settled.
  if (known->state != UrlState::queued) shallower_pages_.push_back(fingerprint);
}

void UrlLifecycle::count_resource(const Outcome& outcome) {
  manifest_.stats.bytes += outcome.bytes;
  if (policy_for(outcome.fault).contacted) ++manifest_.stats.rendering.requests;
}

std::string UrlLifecycle::page_before(const QueueEntry& entry) const {
  std::string page = entry.via;
  for (std::uint32_t hops = entry.trap_state.hops; hops > 0 && !page.empty(); --hops) {
    // In a cluster, a record may lie in another partition.
    const auto hop = record(page);
    if (!hop || hop->status / 100 != 3) break;
    if (hop->via == Key()) return {};
    const auto earlier = record(hop->via);
    if (!earlier) break;
    page = earlier->url;
  }
  return page;
}

bool UrlLifecycle::is_in_chain(Key target, Key from, std::uint32_t hops) const {
  for (; from != target && hops > 0; --hops) from = record(from).value_or(UrlRecord()).via;
  return from == target;
}

void UrlLifecycle::note_stray_redirect(std::string_view seed, std::string_view target) {
  auto known = record(seed);
  if (!known || known->state != UrlState::fetched) return;
  note_seed_problem(*known, {known->url, Fault::none, std::string(target)});
  buffer_.write(Table::urls, fingerprint_(seed), *known);
}

void UrlLifecycle::drop_stray_redirect(std::string_view seed) {
  auto known = record(seed);
  if (!known || known->state != UrlState::fetched || known->status >= 400) return;
  drop_seed_problem(*known);
  buffer_.write(Table::urls, fingerprint_(seed), *known);
}

void UrlLifecycle::note_seed_problem(UrlRecord& seed, SeedProblem problem) {
  if (std::exchange(seed.seed_problem, true)) return;
  seed.detail = problem.detail;
  ++manifest_.seed_problem_count;
  if (manifest_.seed_problems.size() < most_seed_problems)
    manifest_.seed_problems.push_back(std::move(problem));
}

void UrlLifecycle::drop_seed_problem(UrlRecord& seed) {
  if (std::exchange(seed.seed_problem, false)) --manifest_.seed_problem_count;
  seed.detail.clear();
  std::erase_if(manifest_.seed_problems, [&](const SeedProblem& problem) { return problem.url == seed.url; });
}

void UrlLifecycle::report(std::string url, QueueEntry& entry, const Outcome& outcome, bool will_retry,
                          Time now) {
  manifest_.stats.bytes += outcome.bytes;
  if (outcome.status != 0) manifest_.stats.response_times.add(outcome.response_time);
  pending_.reports.push_back(
      {std::move(url), entry.via, entry.depth, entry.attempts + 1, will_retry, now, outcome});
}

}  // namespace seine
