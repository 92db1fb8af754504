// The Partition's verbs.
#include "frontier/partition.hpp"

#include <algorithm>

#include "frontier/url/host_name.hpp"

namespace seine {
namespace {

constexpr std::size_t most_seed_lists = 16;

}  // namespace

Candidates Partition::judge_links(const Referrer& page, const LinkList& links) const {
  const std::chrono::year_month_day today(std::chrono::floor<std::chrono::days>(clock_.now()));
  return rules_.judge_links(page, links, static_cast<int>(today.year()), is_one_host_too_many_);
}

std::vector<Verdict> Partition::offer(std::span<const std::string_view> seeds, SeedSource source,
                                      std::span<const Label> labels) {
  Candidates candidates = rules_.judge_seeds(seeds);
  for (std::size_t i = 0; i < labels.size(); ++i) candidates.items.at(i).label = &labels[i];
  {
    const auto pass = seen_.admit(candidates);
    const std::scoped_lock lock(mutex_);
    if (!candidates.scope_additions.empty()) {
      summary_.rules_have_changed |= summary_.books.links.verdicts[Verdict::out_of_scope] > 0;
      ledger_.put(Table::scope, {summary_.scope_chunks++, 0}, std::move(candidates.scope_additions));
    }
    summary_.has_seeds_without_prefix |= options_.rules.scope != ScopeKind::prefix && !seeds.empty();
    enqueue(candidates, {});
    trust_seeds(candidates, source);
  }
  std::vector<Verdict> verdicts;
  verdicts.reserve(seeds.size());
  for (const Candidates::Item& item : candidates.items) verdicts.push_back(item.verdict);
  return verdicts;
}

void Partition::trust_seeds(const Candidates& seeds, SeedSource source) {
  std::string_view last;
  for (const Candidates::Item& item : seeds.items) {
    if (item.verdict != Verdict::accepted && item.verdict != Verdict::seen) continue;
    const UrlView url(seeds.url(item));
    if (std::exchange(last, url.authority()) == url.authority()) continue;
    if (source == SeedSource::list && !is_address(url.name()) && url.name() != "localhost") continue;
    Host& host = hosts_.find_or_add(url.authority(), false);
    if (std::exchange(host.record.trusted, true)) continue;
    Politeness::forgive(host);
    hosts_.touch(host);
  }
}

Leases Partition::lease(std::size_t most, std::optional<Duration> lifetime) {
  const std::scoped_lock lock(mutex_);
  if (backlog_locked() == Backlog::full) return {};
  const Time now = clock_.now();
  return dispatcher_.lease(most, lifetime ? now + *lifetime : never, now);
}

std::optional<Lease> Partition::find_lease(std::uint64_t id) const {
  const std::scoped_lock lock(mutex_);
  return dispatcher_.find(id);
}

void Partition::release(const Lease& lease, const Outcome& outcome) {
  const std::scoped_lock lock(mutex_);
  dispatcher_.release(lease.id, outcome, clock_.now());
}

bool Partition::complete(const Lease& lease, const Outcome& outcome, const LinkList& links) {
  // The filter cannot take a link back, so the lease is made safe from expiry before any is offered.
  std::unique_lock lock(mutex_);
  if (!dispatcher_.claim(lease.id, outcome, clock_.now())) return false;
  summary_changed_ = true;
  if (links.empty()) {
    dispatcher_.finish(lease.id, outcome, clock_.now());
    return true;
  }
  lock.unlock();

  Referrer page{UrlView(lease.url), lease.depth, lease.trail, lease.kind == LeaseKind::sitemap};
  page.trail.cookie |= outcome.set_cookie;
  Candidates candidates = judge_links(page, links);
  for (Candidates::Item& item : candidates.items) {
    if (page.sitemap && item.kind == LinkKind::redirect) item.kind = LinkKind::sitemap;
  }
  const Outbox::Foreign foreign = outbox_.divert(candidates, page.url);
  const auto pass = seen_.admit(candidates);

  lock.lock();
  outbox_.add(foreign, candidates, lease.url);
  enqueue(candidates, lease.url);
  dispatcher_.finish(lease.id, outcome, clock_.now());
  follow_up_redirect(lease, outcome, candidates);
  lock.unlock();
  return true;
}

void Partition::enqueue(const Candidates& candidates, std::string_view via) {
  summary_.books.links += candidates.books;
  summary_changed_ = true;
  const Key via_fingerprint = via.empty() ? Key() : fingerprint_(via);
  bookkeeper_.note_skips(candidates, via, via_fingerprint, options_.skip_log);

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
    bookkeeper_.accept(*host, UrlView(candidates.url(*item)), *item, via, via_fingerprint);
    if (i + 1 == accepted.size() || accepted[i + 1].second != host) dispatcher_.reconsider(*host);
  }
}

void Partition::follow_up_redirect(const Lease& lease, const Outcome& outcome, const Candidates& links) {
  for (const Candidates::Item& item : links.items) {
    if (item.kind != LinkKind::redirect) continue;
    if (item.verdict == Verdict::out_of_scope && lease.depth == 0) {
      bookkeeper_.note_seed_problem({lease.url, Fault::none, std::string(links.url(item))});
    }
    if (!outcome.location.empty()) revisit_with_cookie(item, fingerprint_(lease.url), lease.trail.hops);
  }
}

// A site that tests for cookies sends the visitor back to where it came from.
void Partition::revisit_with_cookie(const Candidates::Item& link, Key from, std::uint32_t hops) {
  if (link.kind != LinkKind::redirect || link.verdict != Verdict::seen || !link.trail.cookie) return;
  // In a cluster the chain may run through other partitions, so any URL that redirected passes for its start.
  const bool in_chain = options_.seat
                            ? bookkeeper_.record(link.fingerprint).value_or(UrlRecord()).status / 100 == 3
                            : bookkeeper_.is_in_chain(link.fingerprint, from, hops);
  if (Host* host = in_chain ? bookkeeper_.requeue(link.fingerprint, Revisit::with_cookie) : nullptr)
    dispatcher_.reconsider(*host);
}

void Partition::offer_stray_redirects() {
  for (const SeedProblem& problem : progress().seed_problems) {
    if (problem.fault != Fault::none) continue;
    LinkList links;
    links.add(problem.detail, LinkKind::redirect);
    Candidates candidates = judge_links({UrlView(problem.url)}, links);
    if (candidates.items.front().verdict == Verdict::out_of_scope) continue;
    const auto pass = seen_.admit(candidates);
    const std::scoped_lock lock(mutex_);
    enqueue(candidates, problem.url);
    std::erase_if(summary_.seed_problems, [&](const SeedProblem& other) { return other.url == problem.url; });
  }
}

std::optional<UrlState> Partition::forget(std::string_view canonical_url) {
  const std::scoped_lock lock(mutex_);
  // It may have been accepted before its parameter was named.
  std::string url(canonical_url);
  if (!rules_.stripper().empty() && !bookkeeper_.record(url)) rules_.stripper().strip(url, 0);
  const auto record = bookkeeper_.record(url);
  if (!record) return {};
  if (Host* host = bookkeeper_.requeue(fingerprint_(url), Revisit::forgotten)) {
    Politeness::forgive(*host);
    dispatcher_.reconsider(*host);
  }
  return record->state;
}

std::uint64_t Partition::requeue_if(const std::function<bool(const UrlRecord&)>& chosen, Revisit why) {
  std::uint64_t count = 0;
  store_.scan(Table::urls, [&](Key fingerprint, std::string_view bytes) {
    const auto record = decode<UrlRecord>(bytes);
    if (record.state == UrlState::queued || !chosen(record)) return;
    if (rules_.judge_lists(UrlView(record.url)) != Verdict::accepted) return;
    commit_if_backlogged();
    const std::scoped_lock lock(mutex_);
    if (Host* host = bookkeeper_.requeue(fingerprint, why)) {
      ++count;
      Politeness::forgive(*host);
      dispatcher_.reconsider(*host);
    }
  });
  return count;
}

bool Partition::has_seed_list(Key digest) const {
  const std::scoped_lock lock(mutex_);
  return std::count(summary_.seed_lists.begin(), summary_.seed_lists.end(), digest) > 0;
}

void Partition::note_seed_list(Key digest) {
  const std::scoped_lock lock(mutex_);
  std::vector<Key>& lists = summary_.seed_lists;
  if (lists.size() == most_seed_lists) lists.erase(lists.begin());
  lists.push_back(digest);
  summary_changed_ = true;
}

}  // namespace seine
