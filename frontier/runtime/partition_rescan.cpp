// How a Partition whose rules have become wider gets the links of the pages that it has fetched before.
#include <algorithm>

#include "frontier/admission/outlinks.hpp"
#include "frontier/model/last_good.hpp"
#include "frontier/runtime/partition.hpp"

namespace seine {
namespace {

// Pages are scanned by depth, as they were fetched, and within a depth in the order of the archive.
struct StoredPage {
  std::uint32_t depth;
  std::uint32_t file;
  std::uint64_t offset;
  Key fingerprint;

  auto operator<=>(const StoredPage&) const = default;  // NOLINT(modernize-use-nullptr)
};
constexpr std::size_t most_pages_sorted = 2'000'000;  // 64 MB

}  // namespace

bool Partition::needs_rescan() const {
  return locked([&] { return manifest_.rescan != Rescan::none; });
}

// The page's links were counted when it was fetched, so only the new URLs go into the statistics now.
LinkStats Partition::offer_again(const Referrer& page, const LinkList& links) {
  commit_if_full();
  Candidates candidates = judge_links(page, links);
  for (Candidates::Item* link : seen_.unknown_among(candidates)) {
    if (checks_.was_set_aside(link->fingerprint)) rules_.set_aside(*link, candidates);
  }
  LinkStats all;
  admit(candidates, [&] {
    all = std::exchange(candidates.stats, {.audit = candidates.stats.audit});
    candidates.stats.audit.unchecked = 0;
    candidates.stats.verdicts[Verdict::accepted] = all.verdicts[Verdict::accepted];
    clear_outlinks(buffer_, fingerprint_(page.url.text()));
    enqueue(candidates, page.url.text(), SkipLog::none);
    if (page.depth == 0 && all.verdicts[Verdict::out_of_scope] == 0)
      lifecycle_.drop_stray_redirect(page.url.text());
  });
  return all;
}

void Partition::rescan_page(Key fingerprint, bool or_requeue, const LinkReader& read_links,
                            LinkStats& recount, Rescanned& result) {
  const UrlRecord page = locked([&] { return lifecycle_.record(fingerprint).value(); });
  const UrlView url(page.url);
  // A crawl with these rules from its start would not have had this page.
  if (rules_.judge_lists(url) != Verdict::accepted) return;
  if (LinkList links; read_links(page, links)) {
    const LinkStats counts = offer_again(Referrer::of(page), links);
    recount += counts;
    result.accepted += counts.verdicts[Verdict::accepted];
    ++result.pages;
  } else if (or_requeue) {
    commit_if_full();
    locked([&] { requeue(fingerprint, Revisit::forgotten); });
    ++result.requeued;
  } else {
    ++result.left_out;
  }
}

Partition::Rescanned Partition::rescan(const std::function<bool(const UrlRecord&)>& has_links,
                                       const LinkReader& read_links) {
  commit();
  const bool or_requeue = locked([&] { return manifest_.rescan == Rescan::all; });
  const std::uint64_t accepted_before =
      locked([&] { return manifest_.stats.links.verdicts[Verdict::accepted]; });
  Rescanned result;
  LinkStats recount;
  std::uint64_t seeds = 0;
  std::vector<StoredPage> pages;
  const auto scan_pages = [&] {
    std::sort(pages.begin(), pages.end());
    for (const StoredPage& page : std::exchange(pages, {}))
      rescan_page(page.fingerprint, or_requeue, read_links, recount, result);
  };
  store_.scan(Table::urls, [&](Key fingerprint, std::string_view bytes) {
    const auto record = decode<UrlRecord>(bytes);
    seeds += record.via == Key() ? 1 : 0;
    if (!has_links(record)) return;
    pages.push_back({record.depth, best_copy(record).file, best_copy(record).offset, fingerprint});
    if (pages.size() == most_pages_sorted) scan_pages();
  });
  scan_pages();
  store_.scan(Table::sitemaps, [&](Key, std::string_view bytes) {
    const auto list = decode<SitemapList>(bytes);
    LinkList links;
    for (const std::string& link : list.links) links.add(link, LinkKind::sitemap);
    const LinkStats counts = offer_again({.url = UrlView(list.robots_url), .kind = LeaseKind::robots}, links);
    recount += counts;
    result.accepted += counts.verdicts[Verdict::accepted];
  });

  locked([&] {
    if (result.requeued + result.left_out == 0) replace_link_stats(recount, accepted_before - seeds);
    manifest_.rescan = Rescan::none;
    manifest_changed_ = true;
  });
  rescan_shallower_pages(has_links, read_links);
  return result;
}

// Of the links that the rescan has counted as seen, one for each URL was counted as accepted before.
void Partition::replace_link_stats(LinkStats recount, std::uint64_t accepted_links) {
  LinkStats& stats = manifest_.stats.links;
  std::uint64_t& seen = recount.verdicts[Verdict::seen];
  seen -= std::min(seen, accepted_links);
  recount.verdicts[Verdict::accepted] = stats.verdicts[Verdict::accepted];
  for (std::size_t i = 0; i < verdict_names.size(); ++i)
    manifest_.withdrawn.links.verdicts.values[i] += stats.verdicts.values[i] - recount.verdicts.values[i];
  stats.verdicts = recount.verdicts;
  stats.traps = recount.traps;
}

void Partition::rescan_shallower_pages(const std::function<bool(const UrlRecord&)>& has_links,
                                       const LinkReader& read_links) {
  std::deque<Key>& pages = lifecycle_.shallower_pages();
  const auto first = [&] { return pages.empty() ? std::nullopt : std::optional(pages.front()); };
  LinkStats uncounted;
  Rescanned result;
  while (const std::optional<Key> page = locked(first)) {
    if (has_links(locked([&] { return lifecycle_.record(*page).value(); })))
      rescan_page(*page, true, read_links, uncounted, result);
    locked([&] {
      pages.pop_front();
      manifest_changed_ = true;
    });
  }
}

}  // namespace seine
