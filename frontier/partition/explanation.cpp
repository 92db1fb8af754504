#include "frontier/partition/explanation.hpp"

#include <algorithm>

#include "frontier/admission/filter_files.hpp"
#include "frontier/admission/outlinks.hpp"
#include "frontier/admission/seen_set.hpp"
#include "frontier/queue/url_queues.hpp"
#include "frontier/scheduler/robots_cache.hpp"
#include "frontier/url/route.hpp"
#include "storage/codec.hpp"

namespace seine {
namespace {

constexpr std::size_t longest_path = 100;

template <class Record>
std::optional<Record> read(const Evidence& evidence, Table table, Key key) {
  const auto bytes = evidence.read(table, key);
  return bytes ? std::optional(decode<Record>(*bytes)) : std::nullopt;
}

void trace(Key via, const Evidence& evidence, Explanation& into) {
  while (via != Key() && into.path.size() < longest_path) {
    const auto page = read<UrlRecord>(evidence, Table::urls, via);
    // A page that is still being retried has passed on its links, and has no text in its record yet.
    if (!page || page->url.empty()) break;
    into.path.push_back(page->url);
    via = page->via;
  }
  into.path_is_whole = via == Key();
  std::reverse(into.path.begin(), into.path.end());
}

// For a URL that was not fetched: its robots.txt, and if it is queued, its place.
void ask_host(const Evidence& evidence, Explanation& into) {
  const UrlView url(into.url);
  const auto host = read<HostRecord>(evidence, Table::hosts, evidence.fingerprint(url.authority()));
  if (!host) return;
  into.robots_rules = evidence.read(Table::robots, RobotsCache::rules_key(*host, url.secure())).value_or("");
  if (into.finding != Explanation::Finding::accepted || into.record.state != UrlState::queued) return;
  if (UrlQueues::held(*host, url) != nullptr) into.place = Explanation::Place::taken;
  if (host->state == HostState::over_budget) into.wait = HostWait::budget;
  if (host->paused) into.wait = HostWait::paused;
}

// A freeze ends most of the filter's mistakes, so only a link on record proves an earlier one.
void look_for_wrong_skip(Key fingerprint, const Evidence& evidence, Explanation& into) {
  constexpr double least_expected_loss = 0.02;
  constexpr std::uint64_t most_links_searched = 50'000'000;  // about a second
  const bool has_losses = evidence.links.audit.expected >= least_expected_loss;
  const bool searches =
      has_losses && evidence.outlinks != nullptr && evidence.links.verdicts.total() <= most_links_searched;
  std::optional<Key> via;
  if (searches) {
    evidence.outlinks->scan(Table::outlinks, [&](Key page, std::string_view list) {
      for_each_outlink(list, [&](std::uint64_t target) { via = target == fingerprint.low ? page : via; });
    });
  }
  // A running crawl may have accepted it during the search.
  if (via && evidence.read(Table::urls, fingerprint)) return;
  into.was_met = via.has_value();
  if (via) trace(*via, evidence, into);
  if (via || evidence.taken_for_seen(fingerprint)) into.finding = Explanation::Finding::false_positive;
  // Seeds, and the pages of a cluster or of the first release, have no lists of links.
  into.may_be_lost = has_losses;
}

}  // namespace

Explanation explain(std::string_view absolute_url, const Evidence& evidence) {
  using Finding = Explanation::Finding;
  Explanation result{.rules_have_changed = evidence.rules_have_changed};
  std::optional<Refusal> refusal = evidence.rules.refusal(absolute_url, result.url);

  if (!result.url.empty()) {
    // A seed keeps a session's id, which a link loses.
    if (std::string whole = canonical_url_with_route(absolute_url).value();
        whole != result.url && evidence.read(Table::urls, evidence.fingerprint(whole)))
      result.url = std::move(whole);
    const Key fingerprint = evidence.fingerprint(result.url);
    if (auto record = read<UrlRecord>(evidence, Table::urls, fingerprint)) {
      result.finding = Finding::accepted;
      result.record = std::move(*record);
      trace(result.record.via, evidence, result);
      if (result.record.fault == Fault::robots || result.record.state == UrlState::queued)
        ask_host(evidence, result);
      return result;
    }
    // What was noted when a link was skipped names the page too.
    auto noted = read<Refusal>(evidence, Table::refusals, fingerprint);
    if (!noted) noted = read<Refusal>(evidence, Table::refusals, refusal_key(fingerprint, Verdict::nofollow));
    result.was_met = noted.has_value();
    if (noted && (!refusal || refusal->reason == noted->reason)) refusal = std::move(noted);
    if (!refusal) ask_host(evidence, result);
    if (!refusal) look_for_wrong_skip(fingerprint, evidence, result);
  }
  if (refusal) {
    result.finding = Finding::kept_out;
    result.refusal = std::move(*refusal);
    trace(result.refusal.via, evidence, result);
  }
  return result;
}

Explanation explain_client_url(std::string_view url, const Store& store, Fingerprinter fingerprint) {
  Explanation result{.url = std::string(url), .in_client_queues = true};
  if (const auto bytes = store.get(Table::urls, fingerprint(url))) {
    result.finding = Explanation::Finding::accepted;
    result.record = decode<UrlRecord>(*bytes);
    if (store.get(Table::leases, fingerprint(url))) result.place = Explanation::Place::in_flight;
  }
  return result;
}

Explanation explain(std::string_view absolute_url, const Store& store, const Manifest& manifest) {
  return explain(absolute_url, store, store, manifest, nullptr);
}

Explanation explain(std::string_view absolute_url, const Store& whole, const Store& home,
                    const Manifest& manifest, const Rules* rules) {
  const Fingerprinter fingerprint(manifest.seed);
  if (manifest.client_queues.in_use) return explain_client_url(absolute_url, whole, fingerprint);
  const FrontierOptions options = options_of_last_run(home, manifest);
  std::optional<Rules> stored;
  if (rules == nullptr) {
    rules = &stored.emplace(options.rules, fingerprint);
    whole.scan(Table::scope, [&](Key, std::string_view additions) { stored->restore_scope(additions); });
  }

  const auto taken_for_seen = [&](Key key) {
    return !SeenSet::is_audited(key, manifest.stats.filter.audit_share) &&
           saved_filter_has(home, manifest, key);
  };
  const auto read_stored = [&](Table table, Key key) { return whole.get(table, key); };
  return explain(absolute_url,
                 {*rules, fingerprint, read_stored, taken_for_seen, &whole == &home ? &home : nullptr,
                  manifest.stats.links, manifest.rules_have_changed});
}

}  // namespace seine
