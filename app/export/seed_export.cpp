#include "app/export/seed_export.hpp"

#include <boost/unordered/unordered_flat_set.hpp>

#include "app/export/seed_pages.hpp"
#include "base/quantities.hpp"
#include "crawler/seeds/seed_rows.hpp"
#include "server/stats/explanation.hpp"

namespace seine {
namespace {

using Refresh = UrlRecords::Refresh;

struct SeedResult {
  std::string result;
  std::string error;
  std::string detail;
};

SeedResult result_of_accepted(const UrlRecord& url) {
  const std::string fault(error_of(url));
  if (url.state == UrlState::queued) return {"queued"};
  if (url.state != UrlState::fetched) return {"failed", fault, printable(url.detail)};
  if (url.status / 100 == 2) return {"worked", fault};
  return {"failed", fault.empty() ? "http_status" : fault, "HTTP status " + std::to_string(url.status)};
}

class SeedExporter {
 public:
  SeedExporter(const StoredCrawl& crawl, TableWriter::Format format, std::ostream& out)
      : crawl_(crawl),
        lists_(StoredSeedList::all_in(crawl.folder)),
        records_(crawl),
        pages_(crawl, records_),
        options_(options_of_last_run(*crawl.store, crawl.manifest)),
        rules_(options_.rules, Fingerprinter(crawl.manifest.seed)),
        table_(out, format,
               {"list", "line", "seed", "url", "result", "error", "detail", "status", "final_url", "pages"}) {
    crawl.store->scan(Table::scope,
                      [&](Key, std::string_view additions) { rules_.restore_scope(additions); });
  }

  void run() {
    const std::vector<std::string> unlisted = gather_seeds();
    pages_.count();
    for (const StoredSeedList& list : lists_) {
      list.read([&](const SeedRow& row) {
        write(list.name(), row);
        return true;
      });
    }
    for (const std::string& url : unlisted) write({}, {.url = url});
    table_.finish();
  }

 private:
  // Returns those that no list has: from the API, from a list that has changed since, or from another node.
  std::vector<std::string> gather_seeds() {
    boost::unordered_flat_set<Key> known;
    const auto add = [&](const std::string& url) {
      const RedirectChain chain = records_.follow(url, Refresh::followed);
      pages_.add_seed(chain);
      known.insert(chain.passed.front());
    };
    for (const StoredSeedList& list : lists_) {
      list.read([&](const SeedRow& row) {
        if (!row.url.empty()) add(row.url);
        return true;
      });
    }
    std::vector<std::string> unlisted;
    const auto add_unlisted = [&](const std::string& url) {
      if (!known.contains(Fingerprinter(crawl_.manifest.seed)(url))) add(unlisted.emplace_back(url));
    };
    records_.for_each([&](Key, const UrlRecord& url) {
      if (url.via == Key() && !url.url.empty()) add_unlisted(url.url);
    });
    records_.for_each_queued([&](const std::string& url, const QueueEntry& entry) {
      if (entry.via.empty() && entry.revisit == Revisit::no) add_unlisted(url);
    });
    std::ranges::sort(unlisted);
    return unlisted;
  }

  void write(const std::string& list, const SeedRow& row) {
    using Cell = TableWriter::Cell;
    RedirectChain chain;
    SeedResult outcome{"refused", "not_a_seed", row.refusal};
    std::uint64_t pages = 0;
    if (!row.url.empty()) {
      chain = records_.follow(row.url, Refresh::followed);
      pages = pages_.pages_of(chain);
      // A page with links of its own has worked, whatever became of its refresh.
      if (pages > 1 && !(chain.end && has_page(*chain.end)))
        chain = records_.follow(row.url, Refresh::ignored);
      outcome = result_of(row, chain);
    }
    const bool answered = chain.end && chain.end->state == UrlState::fetched;
    table_.write(table_.format(std::array<Cell, 10>{
        list, list.empty() ? Cell() : Cell(row.line), row.text(), row.url, outcome.result, outcome.error,
        outcome.detail, answered ? Cell(chain.end->status) : Cell(),
        outcome.result == "refused" ? "" : chain.end_url, pages}));
  }

  SeedResult result_of(const SeedRow& row, const RedirectChain& chain) const {
    if (chain.endless) return {"failed", "redirect_loop", "redirect loop, or too many redirects"};
    if (chain.end) return result_of_accepted(*chain.end);
    const bool redirected = chain.passed.size() > 1;
    if (!redirected && !row.refusal.empty()) return {"refused", row.refusal, "excluded by the crawl's rules"};

    const auto read = [&](Table table, Key key) { return crawl_.store->get(table, key); };
    const Explanation found = explain(
        chain.end_url, {rules_, Fingerprinter(crawl_.manifest.seed), read, [](Key) { return false; }});
    if (chain.end_url.empty() || found.finding != Explanation::Finding::kept_out)
      return {"failed", "not_accepted", "its final URL is not in the crawl; see `seine explain`"};
    return {"failed", std::string(name_of(found.refusal.reason)),
            "redirects to a URL that is excluded" +
                (rule_text(found.refusal).empty() ? "" : " by " + printable(rule_text(found.refusal)))};
  }

  const StoredCrawl& crawl_;
  const std::vector<StoredSeedList> lists_;
  const UrlRecords records_;
  SeedPages pages_;
  const FrontierOptions options_;
  Rules rules_;
  TableWriter table_;
};

}  // namespace

void export_seeds(const StoredCrawl& crawl, TableWriter::Format format, std::ostream& out) {
  SeedExporter(crawl, format, out).run();
}

}  // namespace seine
