#include "frontier/partition/rescan.hpp"

#include <algorithm>

#include "frontier/admission/outlinks.hpp"
#include "frontier/model/last_good.hpp"
#include "frontier/partition/commit.hpp"

namespace seine {
namespace {

// Pages are scanned by depth, as they were fetched, and within a depth in the order of the archive.
struct PageToScan {
  std::uint32_t depth;
  std::uint32_t file;
  std::uint64_t offset;
  Key fingerprint;

  auto operator<=>(const PageToScan&) const = default;  // NOLINT(modernize-use-nullptr)
};
constexpr std::size_t most_pages_sorted = 2'000'000;  // 64 MB

// The page's links were counted when it was fetched, so only the new URLs go into the statistics now.
LinkStats offer_again(PartitionState& state, const Referrer& page, const LinkList& links) {
  commit_if_full(state);
  Candidates candidates = state.judge_links(page, links);
  for (Candidates::Item* link : state.seen.unknown_among(candidates)) {
    if (state.checks.was_set_aside(link->fingerprint)) state.rules.set_aside(*link, candidates);
  }
  LinkStats all;
  state.admit(candidates, [&] {
    all = std::exchange(candidates.stats, {.audit = candidates.stats.audit});
    candidates.stats.audit.unchecked = 0;
    candidates.stats.verdicts[Verdict::accepted] = all.verdicts[Verdict::accepted];
    clear_outlinks(state.buffer, state.fingerprinter(page.url.text()));
    state.enqueue(candidates, page.url.text(), SkipLog::none);
    if (page.depth == 0 && all.verdicts[Verdict::out_of_scope] == 0)
      state.lifecycle.drop_stray_redirect(page.url.text());
  });
  return all;
}

void rescan_page(PartitionState& state, Key fingerprint, bool or_requeue, StoredPages& stored,
                 LinkStats& recount, Rescanned& result) {
  const UrlRecord page = state.locked([&] { return state.lifecycle.record(fingerprint).value(); });
  const UrlView url(page.url);
  // A crawl with these rules from its start would not have had this page.
  if (state.rules.judge_lists(url) != Verdict::accepted) return;
  if (LinkList links; stored.read_links(page, links)) {
    const LinkStats counts = offer_again(state, Referrer::of(page), links);
    recount += counts;
    result.accepted += counts.verdicts[Verdict::accepted];
    ++result.pages;
  } else if (or_requeue) {
    commit_if_full(state);
    state.locked([&] { state.requeue(fingerprint, Revisit::forgotten); });
    ++result.requeued;
  } else {
    ++result.left_out;
  }
}

// Of the links that the rescan has counted as seen, one for each URL was counted as accepted before.
void replace_link_stats(PartitionState& state, LinkStats recount, std::uint64_t accepted_links) {
  LinkStats& stats = state.manifest.stats.links;
  std::uint64_t& seen = recount.verdicts[Verdict::seen];
  seen -= std::min(seen, accepted_links);
  recount.verdicts[Verdict::accepted] = stats.verdicts[Verdict::accepted];
  for (std::size_t i = 0; i < verdict_names.size(); ++i)
    state.manifest.withdrawn.links.verdicts.values[i] +=
        stats.verdicts.values[i] - recount.verdicts.values[i];
  stats.verdicts = recount.verdicts;
  stats.traps = recount.traps;
}

}  // namespace

Rescanned rescan_if_needed(PartitionState& state, StoredPages& stored) {
  if (state.locked([&] { return state.manifest.rescan == Rescan::none; })) return {};
  const auto lists = state.rules.lists();
  commit(state);
  const bool or_requeue = state.locked([&] { return state.manifest.rescan == Rescan::all; });
  const std::uint64_t accepted_before =
      state.locked([&] { return state.manifest.stats.links.verdicts[Verdict::accepted]; });
  Rescanned result;
  LinkStats recount;
  std::uint64_t seeds = 0;
  std::vector<PageToScan> pages;
  const auto scan_pages = [&] {
    std::sort(pages.begin(), pages.end());
    for (const PageToScan& page : std::exchange(pages, {}))
      rescan_page(state, page.fingerprint, or_requeue, stored, recount, result);
  };
  state.store.scan(Table::urls, [&](Key fingerprint, std::string_view bytes) {
    const auto record = decode<UrlRecord>(bytes);
    seeds += record.via == Key() ? 1 : 0;
    if (!stored.may_have_links(record)) return;
    pages.push_back({record.depth, best_copy(record).file, best_copy(record).offset, fingerprint});
    if (pages.size() == most_pages_sorted) scan_pages();
  });
  scan_pages();
  state.store.scan(Table::sitemaps, [&](Key, std::string_view bytes) {
    const auto list = decode<SitemapList>(bytes);
    LinkList links;
    for (const std::string& link : list.links) links.add(link, LinkKind::sitemap);
    const LinkStats counts =
        offer_again(state, {.url = UrlView(list.robots_url), .kind = LeaseKind::robots}, links);
    recount += counts;
    result.accepted += counts.verdicts[Verdict::accepted];
  });

  state.locked([&] {
    // An operator has changed them meanwhile, so the first pages were scanned by the wrong ones.
    if (state.rules.lists() != lists) return;
    if (result.requeued + result.left_out == 0) replace_link_stats(state, recount, accepted_before - seeds);
    state.manifest.rescan = Rescan::none;
    state.manifest_changed = true;
  });
  rescan_shallower_pages(state, stored);
  return result;
}

void rescan_shallower_pages(PartitionState& state, StoredPages& stored) {
  std::deque<Key>& pages = state.lifecycle.shallower_pages();
  const auto first = [&] { return pages.empty() ? std::nullopt : std::optional(pages.front()); };
  LinkStats uncounted;
  Rescanned result;
  while (const std::optional<Key> page = state.locked(first)) {
    if (stored.may_have_links(state.locked([&] { return state.lifecycle.record(*page).value(); })))
      rescan_page(state, *page, true, stored, uncounted, result);
    state.locked([&] {
      pages.pop_front();
      state.manifest_changed = true;
    });
  }
}

}  // namespace seine
