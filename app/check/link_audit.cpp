#include "app/check/link_audit.hpp"

#include <spdlog/common.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <iostream>
#include <seine/hash.hpp>
#include <shared_mutex>

#include "app/check/link_verdict.hpp"
#include "app/export/document_links.hpp"
#include "base/quantities.hpp"
#include "crawler/parse/html/page_outline.hpp"
#include "crawler/parse/html/plain_text.hpp"
#include "frontier/admission/scope.hpp"
#include "frontier/url/percent.hpp"

namespace seine {
namespace {

using Conclude = ArchivedPages::Conclude;

// These name no element: the top of the page, a script's route or state, and text to highlight.
bool names_an_element(std::string_view fragment) {
  return !fragment.empty() && !ascii::same(fragment, "top") && !fragment.starts_with('/') &&
         !fragment.starts_with('!') && !fragment.starts_with('?') && fragment.find('=') == ascii::npos;
}

// Such as "htp://" or "htttps://". No real scheme is made of these letters alone.
bool has_misspelt_scheme(std::string_view link) {
  const std::size_t end = link.find_first_not_of("htps");
  return end >= 3 && end != ascii::npos && link.substr(end).starts_with("://") && !link.starts_with("ssh:");
}

class LinkAudit {
 public:
  LinkAudit(const StoredCrawl& crawl, const AuditOptions& options)
      : crawl_(crawl),
        options_(options),
        records_(crawl),
        pages_(crawl, records_),
        scope_(options_of_last_run(*crawl.store, crawl.manifest).rules.scope,
               Fingerprinter(crawl.manifest.seed)) {
    crawl.store->scan(Table::scope, [&](Key, std::string_view additions) { scope_.restore(additions); });
    if (options.was_for_check) read_queues();
    if (options.quiet) pages_.console().set_level(spdlog::level::warn);
  }

  LinkReport run() && {
    const auto is_html = [](Key, const UrlRecord& url) { return may_have_format(url, {Format::html}); };
    if (options_.fragments)
      pages_.for_each("Reading anchors", is_html,
                      [this](const ArchivedPage& page) { return read_anchors(page); });
    pages_.for_each(
        "Checking links", [this](Key, const UrlRecord& url) { return is_source(url); },
        [this](const ArchivedPage& page) { return check_links(page); });
    look_at_own_urls();
    pages_.report_problems();
    if (report_.pages == 0) explain_emptiness();
    // A few such pages are usual, but a check that has seen nothing else has not seen the site.
    if (report_.empty_pages == report_.pages)
      report_.unread_pages = std::max(report_.unread_pages, report_.pages);
    for (const auto& copies : copies_) {
      if (copies.second.size() > 1) add_duplicates(copies.second);
    }
    return std::move(report_);
  }

 private:
  // What a link leads to.
  struct Target {
    LinkVerdict verdict;
    std::string name;
    Key end;
    bool is_inside = false;
  };
  struct Hit {
    LinkFindings* list;
    std::string url;
    LinkFinding finding;
    LinkSource source;
  };
  // Of one document.
  struct Results {
    std::vector<Hit> hits;
    std::vector<Key> own_targets;
    std::uint64_t links = 0;
    std::uint64_t unchecked = 0;
    bool has_other_canonical = false;
  };

  bool is_inside(std::string_view url) const {
    return !url.empty() && scope_.covers_host(UrlView(url)) && scope_.covers_path(UrlView(url));
  }

  // A site's style sheets and sitemaps often lie outside its part of the host.
  bool is_source(const UrlRecord& url) const {
    if (!may_have_links(url)) return false;
    return is_inside(url.url) ||
           (scope_.covers_host(UrlView(url.url)) && format_of(type_of_page(url)) != Format::html);
  }

  std::string name_of(const std::string& url) const {
    return options_.folder != nullptr ? options_.folder->name_of(url) : url;
  }

  static std::uint64_t anchor_hash(Key page, std::string_view name) { return hash_key(name, page.low).low; }

  Conclude read_anchors(const ArchivedPage& page) {
    if (page.format() != Format::html) return nullptr;
    const StoredPage& stored = page.stored;
    const html::Anchors anchors = html::anchors_of(
        html::decode_page_text(stored.body, stored.content_type).text, html::is_xml(stored.content_type));
    // A page that only moves on has no anchors of its own, and often hands the fragment on.
    if (!page.record.leads_to.empty() && anchors.names.empty()) return nullptr;
    std::vector<std::uint64_t> hashes;
    hashes.reserve(anchors.names.size());
    for (const std::string& name : anchors.names) hashes.push_back(anchor_hash(page.key, name));
    // The owner knows which of the site's anchors scripts make. Of another site, nobody does.
    const bool are_all =
        page.is_whole && (!anchors.has_scripts || stored.is_dom || is_inside(page.record.url));
    return [this, key = page.key, are_all, hashes = std::move(hashes)] {
      anchors_are_all_[key] = are_all;
      anchors_.insert(hashes.begin(), hashes.end());
    };
  }

  std::shared_ptr<const Target> target_of(const std::string& url) {
    constexpr std::size_t most_cached = 200'000;
    if (const std::shared_lock lock(mutex_); targets_.contains(url)) return targets_.at(url);
    RedirectChain chain = records_.follow(url, UrlRecords::Refresh::ignored);
    // A URL that waits for a retry has its status only in the queue.
    if (const auto waiting = waiting_statuses_.find(chain.passed.back());
        chain.end && waiting != waiting_statuses_.end())
      chain.end->status = waiting->second;
    auto target =
        std::make_shared<Target>(Target{verdict_on(chain, *crawl_.store, options_.was_for_check),
                                        name_of(url), chain.passed.back(), is_inside(chain.end_url)});
    for (std::size_t hop = 0; hop + 1 < chain.passed.size(); ++hop)
      target->verdict.finding.chain.push_back(name_of(records_.location_of(records_.get(chain.passed[hop]))));
    if (LinkFinding& finding = target->verdict.finding;
        finding.status == 404 && name_of(chain.end_url) != chain.end_url)
      finding.reason = "there is no such file";
    const std::scoped_lock lock(mutex_);
    if (targets_.size() == most_cached) targets_.clear();
    return targets_[url] = std::move(target);
  }

  Conclude check_links(const ArchivedPage& page) {
    const std::string name = name_of(page.record.url);
    Results results;
    for_each_link(page, [&](const html::LocatedLink& link) { check_link(link, page, name, results); });
    const bool is_page = page.format() == Format::html && is_inside(page.record.url);
    const bool is_original = is_page && page.record.leads_to.empty() && !results.has_other_canonical;
    const bool is_sitemap = page.record.sitemap && !is_page;
    const bool is_cut = !page.is_whole || page.record.fault == Fault::too_many_links ||
                        !page.record.rendering.problem.empty();
    const Rendering& rendering = page.record.rendering;
    const bool is_empty =
        is_page && (rendering.reason == RenderReason::shell_left_empty || rendering.stayed_empty);
    return [=, this, key = page.key, results = std::move(results),
            content = is_original ? hash_key(page.stored.body).low : 0]() mutable {
      // Two URLs of a directory may be one file.
      if (options_.folder != nullptr && !files_.insert(name).second) return;
      report_.pages += is_page ? 1 : 0;
      report_.unread_pages += is_cut ? 1 : 0;
      report_.empty_pages += is_empty ? 1 : 0;
      report_.links += results.links;
      report_.unchecked_links += results.unchecked;
      if (is_original) copies_[content].push_back(key);
      (is_sitemap ? in_sitemaps_ : linked_).insert(results.own_targets.begin(), results.own_targets.end());
      for (Hit& hit : results.hits)
        hit.list->try_emplace(hit.url, std::move(hit.finding))
            .first->second.sources.insert(std::move(hit.source));
    };
  }

  void check_link(const html::LocatedLink& link, const ArchivedPage& page, const std::string& page_name,
                  Results& results) {
    if (link.error == UrlError::other_scheme && !has_misspelt_scheme(link.written)) return;
    const auto add = [&](LinkFindings& list, std::string url, const LinkFinding& finding) {
      results.hits.push_back(
          {&list, std::move(url), finding, {page_name, link.line, std::string(link.text)}});
    };
    const bool is_entry = link.kind == LinkKind::sitemap;
    if (is_entry && !is_inside(link.url)) return;
    ++results.links;
    if (link.error == UrlError::too_long) return void(++results.unchecked);
    if (link.error != UrlError::none && excludes_.found_in(link.written) != nullptr)
      return void(++results.unchecked);
    if (link.error != UrlError::none)
      return add(report_.broken, as_line(link.written.substr(0, html::longest_label)),
                 {"it is not a valid URL", "invalid"});

    const std::shared_ptr<const Target> target = target_of(link.url);
    const auto& [result, finding] = target->verdict;
    const bool is_self = target->end == page.key || target->name == page_name;
    if (target->is_inside && !is_self) results.own_targets.push_back(target->end);
    results.has_other_canonical |= ascii::same(link.rel, "canonical") && !is_self;
    if (result == LinkResult::unchecked) return void(++results.unchecked);
    if (result != LinkResult::works)
      return add(result == LinkResult::broken ? report_.broken : report_.uncertain, target->name, finding);
    if (!finding.chain.empty()) add(report_.redirects, target->name, finding);

    std::string_view fragment = link.fragment().substr(link.fragment().empty() ? 0 : 1);
    fragment = fragment.substr(0, fragment.find(":~:"));
    const auto are_all = anchors_are_all_.find(target->end);
    if (are_all == anchors_are_all_.end() || !names_an_element(fragment) || has_anchor(*target, fragment))
      return;
    const std::string name = target->name + '#' + as_line(fragment);
    if (excludes_.found_in(name) != nullptr) return void(++results.unchecked);
    add(are_all->second ? report_.broken : report_.uncertain, name,
        {are_all->second ? "the page has no such anchor"
                         : "the page has no such anchor, unless a script makes it",
         "no_such_anchor", finding.status, finding.chain});
  }

  // As in the HTML standard, section 7.4.6.3. Code hosts put a prefix before the ids of their users' text.
  bool has_anchor(const Target& target, std::string_view fragment) const {
    const Key page = target.end;
    if (anchors_.contains(anchor_hash(page, fragment))) return true;
    const std::string name = percent::decode(fragment);
    return anchors_.contains(anchor_hash(page, name)) ||
           (!target.is_inside && anchors_.contains(anchor_hash(page, "user-content-" + name))) ||
           anchors_.contains(anchor_hash(page, percent::encode_fragment(fragment)));
  }

  void look_at_own_urls() {
    boost::unordered_flat_set<std::string> linked_files;
    records_.for_each([&](Key key, const UrlRecord& url) {
      if (options_.folder != nullptr && linked_.contains(key)) linked_files.insert(name_of(url.url));
      if (options_.was_for_check && url.via == Key() && !url.url.empty()) check_start(url.url);
      // The files of a directory are all seeds, but only its first page is where a reader starts.
      const bool is_start =
          options_.folder != nullptr ? url.url == options_.folder->base() : url.via == Key();
      if (in_sitemaps_.contains(key) && !linked_.contains(key) && !is_start && has_page(url) && !url.sitemap)
        report_.sitemap_only.insert(name_of(url.url));
    });
    for (const std::string& name : linked_files) report_.sitemap_only.erase(name);
  }

  void read_queues() {
    records_.for_each_queued([&](const std::string& url, const QueueEntry& entry) {
      if (entry.last_status != 0) {
        waiting_statuses_[Fingerprinter(crawl_.manifest.seed)(url)] = entry.last_status;
      } else if (scope_.covers_host(UrlView(url))) {
        ++report_.unread_pages;
      }
    });
  }

  // No page need link to it.
  void check_start(const std::string& url) {
    const std::shared_ptr<const Target> target = target_of(url);
    const LinkResult result = target->verdict.result;
    report_.unread_pages +=
        result == LinkResult::uncertain || (result == LinkResult::works && !target->is_inside) ? 1 : 0;
    if (result != LinkResult::broken && result != LinkResult::uncertain) return;
    LinkFindings& list = result == LinkResult::broken ? report_.broken : report_.uncertain;
    if (const auto [entry, is_new] = list.try_emplace(target->name, target->verdict.finding); is_new)
      entry->second.sources.insert({"command line"});
  }

  void add_duplicates(const std::vector<Key>& pages) {
    std::set<std::string> names;
    for (const Key page : pages) names.insert(name_of(records_.get(page).url));
    report_.duplicates.insert(std::move(names));
  }

  [[noreturn]] void explain_emptiness() {
    std::cerr << "seine: no HTML page of the site could be read.\n";
    std::size_t told = 0;
    records_.for_each([&](Key, const UrlRecord& url) {
      if (url.via != Key() || url.url.empty() || ++told > 10) return;
      const std::shared_ptr<const Target> target = target_of(url.url);
      const LinkFinding& finding = target->verdict.finding;
      if (!target->is_inside && !finding.chain.empty()) {
        std::cerr << target->name << " redirects out of the site. Check " << finding.chain.back()
                  << " instead.\n";
      } else if (!finding.reason.empty()) {
        std::cerr << target->name << ": " << finding.reason << '\n';
      }
    });
    throw Exit(ExitStatus::nothing_fetched);
  }

  const StoredCrawl& crawl_;
  const AuditOptions& options_;
  const UrlRecords records_;
  ArchivedPages pages_;
  Scope scope_;
  const Patterns excludes_{options_.excludes};
  boost::unordered_flat_map<Key, std::uint16_t> waiting_statuses_;
  LinkReport report_;

  // These two are filled before any link is checked.
  boost::unordered_flat_set<std::uint64_t> anchors_;
  boost::unordered_flat_map<Key, bool> anchors_are_all_;  // by page

  std::shared_mutex mutex_;  // guards the cache
  boost::unordered_flat_map<std::string, std::shared_ptr<const Target>> targets_;

  boost::unordered_flat_set<std::string> files_;
  boost::unordered_flat_set<Key> linked_;
  boost::unordered_flat_set<Key> in_sitemaps_;
  boost::unordered_flat_map<std::uint64_t, std::vector<Key>> copies_;  // by the hash of their bytes
};

}  // namespace

LinkReport audit_links(const StoredCrawl& crawl, const AuditOptions& options) {
  return LinkAudit(crawl, options).run();
}

}  // namespace seine
