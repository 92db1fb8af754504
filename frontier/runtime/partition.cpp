// The Partition's verbs.
#include "frontier/runtime/partition.hpp"

#include <algorithm>

#include "frontier/admission/outlinks.hpp"
#include "frontier/url/host_name.hpp"

namespace seine {
namespace {

constexpr std::size_t most_seed_lists = 16;

// A redirect to a known URL, or to another site, counts. Otherwise no budget would bound the requests.
Refund refund_for(UrlView moved, const Candidates& links) {
  if (links.items.empty()) return Refund::none;
  const Candidates::Item& target = links.items.front();
  if (target.verdict != Verdict::accepted || !target.trap_state.comes_next) return Refund::none;
  return UrlView(links.url(target)).authority() == moved.authority() ? Refund::host : Refund::domain;
}

}  // namespace

Candidates Partition::judge_links(const Referrer& page, const LinkList& links) const {
  Candidates candidates = rules_.judge_links(page, links, checks_);
  for (Candidates::Item& item : candidates.items) {
    if (page.kind == LeaseKind::sitemap && item.kind == LinkKind::redirect) item.kind = LinkKind::sitemap;
  }
  return candidates;
}

std::vector<Verdict> Partition::offer(std::span<const std::string_view> seeds, SeedSource source,
                                      std::span<const UrlMetadata> metadata) {
  Candidates candidates = or_fail([&] { return rules_.judge_seeds(seeds); });
  for (std::size_t i = 0; i < metadata.size(); ++i) candidates.items.at(i).metadata = &metadata[i];
  admit(candidates, [&] {
    if (!candidates.scope_additions.empty()) {
      if (Scope::widens(candidates.scope_additions)) note_wider_scope();
      buffer_.put(Table::scope, {manifest_.scope_chunks++, 0}, std::move(candidates.scope_additions));
    }
    manifest_.has_seeds_without_prefix |= options_.rules.scope != ScopeKind::prefix && !seeds.empty();
    reconsider_as_seeds(candidates);
    enqueue(candidates, {}, options_.skip_log);
    trust_seeds(candidates, source);
    if (source == SeedSource::person) reset_failures_of(candidates);
  });
  std::vector<Verdict> verdicts;
  verdicts.reserve(seeds.size());
  for (const Candidates::Item& item : candidates.items) verdicts.push_back(item.verdict);
  return verdicts;
}

void Partition::note_wider_scope() {
  if (manifest_.stats.links.verdicts[Verdict::out_of_scope] == 0) return;
  manifest_.rules_have_changed = true;
  if (options_.seat || !options_.rules.downloads.known) return;
  manifest_.rescan = std::max(manifest_.rescan, Rescan::archived);
  expect_shorter_ways();
}

void Partition::expect_shorter_ways() {
  manifest_.depths_may_shrink |= options_.rules.max_depth && !options_.seat && options_.rules.downloads.known;
}

// A seed may be a link that was set aside, or a known URL that lay deeper.
void Partition::reconsider_as_seeds(const Candidates& seeds) {
  for (const Candidates::Item& item : seeds.items) {
    if (item.verdict == Verdict::accepted) lifecycle_.drop_set_aside(item.fingerprint);
    if (item.verdict == Verdict::seen && options_.rules.max_depth && !manifest_.depths_may_shrink &&
        lifecycle_.record(item.fingerprint).value_or(UrlRecord()).depth > 0) {
      expect_shorter_ways();
    }
  }
}

void Partition::trust_seeds(const Candidates& seeds, SeedSource source) {
  std::string_view last;
  for (const Candidates::Item& item : seeds.items) {
    if (item.verdict != Verdict::accepted && item.verdict != Verdict::seen) continue;
    const UrlView url(seeds.url(item));
    if (std::exchange(last, url.authority()) == url.authority()) continue;
    if (source == SeedSource::command_line || is_address(url.name()) || url.name() == "localhost")
      trust(url.authority());
  }
}

void Partition::reset_failures_of(const Candidates& seeds) {
  for (const Candidates::Item& item : seeds.items) {
    if (item.verdict != Verdict::accepted) continue;
    const UrlView url(seeds.url(item));
    Host& host = hosts_.find_or_add(url.authority(), false);
    if (Politeness::given_up(host, url.secure(), clock_.now()) != nullptr) Politeness::reset_failures(host);
  }
}

void Partition::trust(std::string_view name) {
  Host& host = hosts_.find_or_add(name, false);
  if (std::exchange(host.record.trusted, true)) return;
  Politeness::reset_failures(host);
  hosts_.touch(host);
}

Leases Partition::lease(std::size_t most, std::optional<Duration> lifetime) {
  return locked([&] {
    if (batch_fill_locked() == BatchFill::full) return Leases();
    const Time now = clock_.now();
    return scheduler_.lease(most, lifetime ? now + *lifetime : never, now);
  });
}

std::optional<Lease> Partition::find_lease(std::uint64_t id) const {
  return locked([&] { return scheduler_.find(id); });
}

void Partition::release(const Lease& lease, const Outcome& outcome) {
  locked([&] { scheduler_.release(lease.id, outcome, clock_.now()); });
}

bool Partition::complete(const Lease& lease, const Outcome& outcome, const LinkList& links) {
  const auto drop_earlier_links = [&] {
    if (!options_.seat && replaces_outlinks(outcome)) clear_outlinks(buffer_, fingerprint_(lease.url));
  };
  // The filter cannot take a link back, so the lease is made safe from expiry before any is offered.
  const bool claimed = locked([&] {
    if (!scheduler_.claim(lease.id, outcome, clock_.now())) return false;
    manifest_changed_ = true;
    if (links.empty()) {
      drop_earlier_links();
      scheduler_.finish(lease.id, outcome, clock_.now());
    }
    return true;
  });
  if (!claimed) return false;

  Referrer page{UrlView(lease.url), lease.depth, lease.trap_state, lease.kind, outcome.status / 100 == 3};
  page.trap_state.cookie |= outcome.set_cookie;
  Candidates candidates;
  or_fail([&] {
    note_seed_redirect(lease, outcome);
    if (!links.empty()) candidates = judge_links(page, links);
    if (lease.kind == LeaseKind::page && outcome.status / 100 == 2)
      rules_.detect_traps(page, links.content, seen_.unknown_among(candidates), checks_, candidates);
  });
  if (links.empty()) return true;
  const Outbox::Foreign foreign = or_fail([&] { return outbox_.divert(candidates, page.url); });
  admit(candidates, [&] {
    outbox_.add(foreign, candidates, lease.url);
    drop_earlier_links();
    lifecycle_.note_set_aside(candidates);
    // It was fetched out of turn, so a later page may have a shorter way to its links.
    if (lease.trap_state.depth_first && candidates.stats.verdicts[Verdict::accepted] > 0)
      expect_shorter_ways();
    enqueue(candidates, lease.url, outcome.logged ? SkipLog::none : options_.skip_log);
    scheduler_.finish(lease.id, outcome, clock_.now(), refund_for(page.url, candidates));
    follow_up_redirect(lease, outcome, candidates);
    if (lease.kind == LeaseKind::robots) keep_sitemaps(lease, links);
  });
  return true;
}

void Partition::note_seed_redirect(const Lease& lease, const Outcome& outcome) {
  const std::string& target = outcome.location.empty() ? outcome.refresh : outcome.location;
  if (lease.depth > 0 || lease.kind != LeaseKind::page || target.empty()) return;
  std::string additions = rules_.note_redirect(UrlView(lease.url), UrlView(target));
  if (!additions.empty())
    locked([&] { buffer_.put(Table::scope, {manifest_.scope_chunks++, 0}, std::move(additions)); });
}

// robots.txt has no record among the URLs, through which a rescan would find its links.
void Partition::keep_sitemaps(const Lease& robots, const LinkList& links) {
  if (options_.seat) return;
  SitemapList list{robots.url};
  for (std::size_t i = 0; i < links.size(); ++i) list.links.emplace_back(links[i].text);
  buffer_.write(Table::sitemaps, fingerprint_(robots.url), list);
}

void Partition::enqueue(const Candidates& candidates, std::string_view via, SkipLog log) {
  manifest_.stats.links += candidates.stats;
  manifest_changed_ = true;
  const Key via_fingerprint = via.empty() ? Key() : fingerprint_(via);
  lifecycle_.note_skips(candidates, via, via_fingerprint, log);
  if (!via.empty() && !options_.seat) add_outlinks(buffer_, via_fingerprint, candidates);
  if (manifest_.depths_may_shrink && options_.rules.max_depth) {
    for (const Candidates::Item& item : candidates.items) {
      if (item.verdict == Verdict::seen && item.depth < *options_.rules.max_depth)
        lifecycle_.shorten_way(item.fingerprint, item.depth, via_fingerprint);
    }
  }

  // The hosts are found first, so that the cache misses on their records overlap.
  std::vector<std::pair<const Candidates::Item*, Host*>> accepted;
  std::string_view last;
  for (const Candidates::Item& item : candidates.items) {
    if (item.verdict != Verdict::accepted) continue;
    const std::string_view name = UrlView(candidates.url(item)).authority();
    Host* host =
        std::exchange(last, name) == name ? accepted.back().second : &hosts_.find_or_add(name, !via.empty());
    for (const void* part :
         std::array<const void*, 3>{&host->record.lanes, &host->record.queued, &host->changed}) {
      __builtin_prefetch(part);
    }
    accepted.emplace_back(&item, host);
  }
  for (const auto& [item, host] : accepted) __builtin_prefetch(host->record.lanes.data());
  for (std::size_t i = 0; i < accepted.size(); ++i) {
    const auto [item, host] = accepted[i];
    lifecycle_.accept(*host, UrlView(candidates.url(*item)), *item, via, via_fingerprint);
    if (i + 1 == accepted.size() || accepted[i + 1].second != host) scheduler_.reconsider(*host);
  }
}

void Partition::follow_up_redirect(const Lease& lease, const Outcome& outcome, const Candidates& links) {
  for (const Candidates::Item& item : links.items) {
    // Its host may have been over budget just before the refund.
    if (item.verdict == Verdict::accepted && item.trap_state.comes_next)
      scheduler_.reconsider(hosts_.find_or_add(UrlView(links.url(item)).authority(), true));
    if (item.kind != LinkKind::redirect) continue;
    if (item.verdict == Verdict::out_of_scope && lease.depth == 0 && !lease.trap_state.asset)
      lifecycle_.note_stray_redirect(lease.url, links.url(item));
    if (!outcome.location.empty()) revisit_with_cookie(item, fingerprint_(lease.url), lease.trap_state.hops);
  }
}

// A site that tests for cookies sends the visitor back to where it came from.
void Partition::revisit_with_cookie(const Candidates::Item& link, Key from, std::uint32_t hops) {
  if (link.kind != LinkKind::redirect || link.verdict != Verdict::seen || !link.trap_state.cookie) return;
  // In a cluster the chain may run through other partitions, so any URL that redirected passes for its start.
  const bool in_chain = options_.seat
                            ? lifecycle_.record(link.fingerprint).value_or(UrlRecord()).status / 100 == 3
                            : lifecycle_.is_in_chain(link.fingerprint, from, hops);
  if (Host* host = in_chain ? lifecycle_.requeue(link.fingerprint, Revisit::with_cookie) : nullptr)
    scheduler_.reconsider(*host);
}

void Partition::offer_stray_redirects() {
  for (const SeedProblem& problem : progress().seed_problems) {
    if (!problem.is_stray_redirect()) continue;
    LinkList links;
    links.add(problem.detail, LinkKind::redirect);
    Candidates candidates = judge_links({.url = UrlView(problem.url), .has_moved = true}, links);
    if (candidates.items.front().verdict == Verdict::out_of_scope) continue;
    admit(candidates, [&] {
      enqueue(candidates, problem.url, options_.skip_log);
      lifecycle_.drop_stray_redirect(problem.url);
    });
  }
}

std::optional<UrlState> Partition::forget(std::string_view canonical_url) {
  return locked([&]() -> std::optional<UrlState> {
    // It may be a seed, or have been accepted before its parameter was named.
    std::string url(canonical_url);
    if (!rules_.stripper().empty() && !lifecycle_.record(url)) rules_.stripper().strip(url, 0);
    const auto record = lifecycle_.record(url);
    if (!record) return {};
    requeue(fingerprint_(url), Revisit::forgotten);
    return record->state;
  });
}

bool Partition::requeue(Key fingerprint, Revisit why) {
  Host* host = lifecycle_.requeue(fingerprint, why);
  if (host == nullptr) return false;
  Politeness::reset_failures(*host);
  scheduler_.reconsider(*host);
  return true;
}

std::uint64_t Partition::requeue_if(const std::function<bool(const UrlRecord&)>& chosen, Revisit why) {
  std::uint64_t count = 0;
  store_.scan(Table::urls, [&](Key fingerprint, std::string_view bytes) {
    const auto record = decode<UrlRecord>(bytes);
    if (record.state == UrlState::queued || !chosen(record)) return;
    if (rules_.judge_lists(UrlView(record.url)) != Verdict::accepted) return;
    commit_if_full();
    count += locked([&] { return requeue(fingerprint, why); }) ? 1 : 0;
  });
  return count;
}

bool Partition::has_seed_list(Key digest) const {
  const std::scoped_lock lock(mutex_);
  return std::count(manifest_.seed_lists.begin(), manifest_.seed_lists.end(), digest) > 0;
}

void Partition::note_seed_list(Key digest) {
  locked([&] {
    std::vector<Key>& lists = manifest_.seed_lists;
    if (lists.size() == most_seed_lists) lists.erase(lists.begin());
    lists.push_back(digest);
    manifest_changed_ = true;
  });
}

}  // namespace seine
