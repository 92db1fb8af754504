#include "app/export/broken_links.hpp"

#include <set>

#include "crawler/parse/media_type.hpp"
#include "frontier/admission/outlinks.hpp"

namespace seine {
namespace {

// Pages, then sitemaps and feeds, and then nothing.
int rank_of(const UrlRecord& document) {
  if (document.url.empty()) return 2;
  const Format format = format_of(type_of_page(document));
  return format == Format::html || (format != Format::other && !document.sitemap) ? 0 : 1;
}

}  // namespace

BrokenLinks::BrokenLinks(const StoredCrawl& crawl, const UrlRecords& records)
    : crawl_(crawl), records_(records) {
  find_links();
  if (links_.empty()) return;
  read_outlinks();
  add_first_sources();
}

std::vector<BrokenLinks::Source> BrokenLinks::sources_of(Key fingerprint) const {
  const auto found = mentions_.find(fingerprint);
  if (found == mentions_.end()) return {};
  std::set<std::tuple<int, std::uint32_t, std::string, std::string>> sorted;
  for (const Mention& mention : found->second) {
    const UrlRecord document = document_at(mention.document);
    sorted.emplace(rank_of(document), document.depth, document.url, mention.link->url);
  }
  std::vector<Source> sources;
  for (const auto& [rank, depth, document, link] : sorted) {
    if (sources.empty() || !document.empty()) sources.push_back({document, link});
  }
  return sources;
}

void BrokenLinks::find_links() {
  records_.for_each([&](Key key, const UrlRecord& url) {
    if (is_broken(url)) links_[key.low] = {url.url, url.via, key};
    if (!is_redirect(url)) return;
    const RedirectChain chain = records_.follow(url.url, UrlRecords::Refresh::ignored);
    if (chain.endless || (chain.end && is_broken(*chain.end)))
      links_[key.low] = {url.url, url.via, chain.endless ? key : chain.passed.back()};
  });
}

void BrokenLinks::read_outlinks() {
  crawl_.store->scan(Table::outlinks, [&](Key key, std::string_view list) {
    std::optional<UrlRecord> document;
    for_each_outlink(list, [&](std::uint64_t target) {
      const auto link = links_.find(target);
      if (link == links_.end()) return;
      if (!document) document = document_at(key);
      consider(link->second, key, *document);
    });
  });
}

// Where no list of outlinks says otherwise, a link is still where it was first found.
void BrokenLinks::add_first_sources() {
  std::vector<const Link*> gone;
  for (const auto& [target, link] : links_) {
    if (link.via == Key() || !has_outlinks(link.via)) {
      consider(link, link.via, document_at(link.via));
    } else if (!mentions_.contains(link.broken)) {
      gone.push_back(&link);
    }
  }
  std::erase_if(gone, [&](const Link* link) { return mentions_.contains(link->broken); });
  if (gone.empty() || every_page_has_outlinks()) return;
  // A page without a list may have the link, and there is no telling which.
  for (const Link* link : gone) {
    if (!is_redirect(records_.get(link->via))) consider(*link, {}, {});
  }
}

bool BrokenLinks::every_page_has_outlinks() const {
  bool all = true;
  records_.for_each([&](Key key, const UrlRecord& url) {
    all = all && (!has_page(url) || format_of(url.type) != Format::html || has_outlinks(key));
  });
  return all;
}

bool BrokenLinks::has_outlinks(Key document) const {
  return crawl_.store->get(Table::outlinks, document).has_value();
}

// robots.txt links sitemaps, and has no record among the URLs.
UrlRecord BrokenLinks::document_at(Key key) const {
  if (key == Key()) return {};
  if (auto record = records_.find(key)) return std::move(*record);
  return {.url = decode<SitemapList>(crawl_.store->get(Table::sitemaps, key).value_or("")).robots_url,
          .sitemap = true};
}

void BrokenLinks::consider(const Link& link, Key document_key, const UrlRecord& document) {
  // What links the redirect is the source.
  if (!is_redirect(document)) mentions_[link.broken].push_back({document_key, &link});
}

}  // namespace seine
