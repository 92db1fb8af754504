#include "app/export/export.hpp"

#include <algorithm>
#include <bitset>
#include <iostream>
#include <map>

#include "app/exit.hpp"
#include "app/export/page_folder.hpp"
#include "app/export/table_writer.hpp"
#include "app/quantities.hpp"
#include "crawler/archive/stored_page.hpp"
#include "crawler/archive/warc_record.hpp"
#include "crawler/media_type.hpp"
#include "frontier/ascii.hpp"
#include "frontier/fault_policy.hpp"
#include "frontier/last_good.hpp"

namespace seine {
namespace {

// The highest --max-redirects. It also ends a chain that a cookie test has bent into a circle.
constexpr std::size_t most_redirects = 1000;

TableWriter::Format format_named(const std::string& name) {
  if (ascii::same(name, "csv")) return TableWriter::Format::csv;
  if (!ascii::same(name, "jsonl")) refuse_flag("--format", name, "csv or jsonl");
  return TableWriter::Format::jsonl;
}

// Which URLs are wanted.
class Choice {
 public:
  Choice(const StoredCrawl& crawl, const ExportCall& call)
      : broken_(call.broken), pages_(!call.pages.empty()), hosts_(known_hosts(crawl, call.hosts)) {
    for (const std::string& name : call.states) {
      const auto* found = std::find(url_state_names.begin(), url_state_names.end(), ascii::lower(name));
      if (found == url_state_names.end()) refuse_flag("--state", name, "queued, fetched, failed or dropped");
      states_.set(found - url_state_names.begin());
    }
    for (const std::string& status : call.statuses) add_status(ascii::lower(status));
    if (!call.pages.empty() && call.statuses.empty() && !broken_) add_status("2xx");
  }

  bool takes(UrlState state, int status) const {
    // Of the redirects, the caller picks those that never end.
    if (broken_ && state != UrlState::failed && !(state == UrlState::fetched && status >= 300)) return false;
    // A page stays in the archive while its revisit is queued, or has failed.
    const bool has_status = state == UrlState::fetched || pages_;
    return (states_.none() || states_[static_cast<std::size_t>(state)]) &&
           (statuses_.none() || (has_status && status < 1000 && statuses_[status]));
  }
  bool takes_host(std::string_view name) const {
    return hosts_.empty() || std::find(hosts_.begin(), hosts_.end(), name) != hosts_.end();
  }

 private:
  void add_status(const std::string& text) {
    const bool whole_class = text.ends_with("xx");
    const std::string first = whole_class ? text.substr(0, text.size() - 2) + "00" : text;
    if (first.size() != 3 || !std::all_of(first.begin(), first.end(), ascii::is_digit)) {
      refuse_flag("--status", text, "a status such as 404, or a class such as 5xx");
    }
    for (int i = 0; i < (whole_class ? 100 : 1); ++i) statuses_.set(std::stoi(first) + i);
  }

  bool broken_;
  bool pages_;
  std::bitset<url_state_names.size()> states_;
  std::bitset<1000> statuses_;
  std::vector<std::string> hosts_;
};

std::vector<std::string> columns_for(const ExportCall& call) {
  std::vector<std::string> columns = {"url",   "state", "status", "error", "time",
                                      "depth", "type",  "bytes",  "via"};
  if (call.broken) columns.emplace_back("link");
  if (!call.pages.empty()) columns.emplace_back("file");
  return columns;
}

class Exporter {
 public:
  Exporter(const StoredCrawl& crawl, const ExportCall& call, TableWriter::Format format, std::ostream& out)
      : crawl_(crawl),
        broken_(call.broken),
        choice_(crawl, call),
        pages_(call.pages.empty() ? std::nullopt : std::optional<PageFolder>(call.pages)),
        table_(out, format, columns_for(call)) {}

  void run() {
    crawl_.store->scan(Table::urls,
                       [&](Key, std::string_view bytes) { take_record(decode<UrlRecord>(bytes)); });
    if (!pages_ && choice_.takes(UrlState::queued, 0)) {
      crawl_.store->scan(Table::hosts,
                         [&](Key, std::string_view bytes) { take_queued(decode<HostRecord>(bytes)); });
    }
    table_.finish();
    if (unstored_ > 0)
      std::cerr << "seine: " << show_counted(unstored_, "page is", "pages are") << " not in "
                << (crawl_.node ? "this node's" : "the") << " archive\n";
    for (const auto& [file, pages] : moved_away_)
      std::cerr << "seine: " << show_counted(pages, "page is", "pages are") << " in " << printable(file)
                << ", which is missing\n";
    if (!moved_away_.empty()) throw Exit(ExitStatus::failed);
  }

 private:
  UrlRecord record(Key fingerprint) const {
    return decode<UrlRecord>(crawl_.store->get(Table::urls, fingerprint).value_or(""));
  }

  // Whether the redirects from here on run in a circle, or were cut off by --max-redirects.
  bool redirects_without_end(const UrlRecord& start) const {
    std::vector<Key> passed;
    for (Key next = start.location; next != Key(); next = record(next).location) {
      if (std::ranges::count(passed, next) > 0 || passed.size() > most_redirects) return true;
      passed.push_back(next);
    }
    if (passed.empty() || crawl_.store->get(Table::urls, passed.back())) return false;
    const auto refusal = decode<Refusal>(crawl_.store->get(Table::refusals, passed.back()).value_or(""));
    return refusal.reason == Verdict::trap && refusal.trap == Trap::redirects;
  }

  // A revisit that failed does not stand for the page, unless such failures are what is asked for.
  void take_record(UrlRecord url) {
    const GoodCopy good = url.last_good;
    if (broken_ || !revisit_has_failed(url) || !choice_.takes(url.state, good.status)) {
      return take_settled(url, url.fault == Fault::none ? "" : policy_for(url.fault).name);
    }
    const bool has_answer = url.state == UrlState::fetched;
    url.status = good.status;
    url.type = good.type;
    url.bytes = good.bytes;
    if (has_answer) url.time = good.time;
    take_settled(url, has_answer || url.fault == Fault::none ? "revisit_failed" : policy_for(url.fault).name);
  }

  void take_settled(const UrlRecord& url, std::string_view error) {
    if ((url.state == UrlState::queued && (!pages_ || url.url.empty())) ||
        !choice_.takes(url.state, url.status) || !choice_.takes_host(UrlView(url.url).authority())) {
      return;
    }
    // Whoever mends a broken link needs the page that has it, and not a redirect on the way.
    UrlRecord page = record(url.via);
    if (broken_ && url.state == UrlState::fetched && url.status / 100 == 3) {
      // One row for the link, and not one for each turn of the loop.
      if (page.status / 100 == 3 || !redirects_without_end(url)) return;
      error = "redirect_loop";
    }
    std::string link = url.url;
    for (std::size_t hops = 0; broken_ && page.status / 100 == 3 && hops < most_redirects; ++hops) {
      link = page.url;
      page = record(page.via);
    }

    using Cell = TableWriter::Cell;
    const auto if_fetched = [&](std::uint64_t number) {
      return url.state == UrlState::fetched ? Cell(number) : Cell();
    };
    std::vector<Cell> row = {url.url,
                             std::string(name_of(url.state)),
                             if_fetched(url.status),
                             std::string(error),
                             rfc_3339(url.time),
                             url.depth,
                             url.type,
                             if_fetched(url.bytes),
                             page.url};
    if (broken_) row.emplace_back(link);
    if (pages_) row.emplace_back(write_page(url));
    table_.write(row);
  }

  void take_queued(const HostRecord& host) {
    if (!choice_.takes_host(host.name)) return;
    HostQueues::for_each(*crawl_.store, host, [&](const QueueEntry& entry) {
      const std::array<TableWriter::Cell, 9> row = {
          (entry.secure ? "https://" : "http://") + host.name + entry.target,
          "queued",
          "",
          "",
          "",
          entry.depth,
          "",
          "",
          entry.via};
      table_.write(row);
    });
  }

  std::string write_page(const UrlRecord& url) {
    if (!crawl_.why_not_archived(url).empty()) {
      ++unstored_;
      return {};
    }
    const ArchivePlace& place = best_copy(url);
    if (const auto file = crawl_.folder.archive() / warc_name(place.file); !std::filesystem::exists(file)) {
      ++moved_away_[file.string()];
      return {};
    }
    StoredPage page = read_page(crawl_.folder.archive(), {place.file, place.offset});
    if (!decode_page(page)) std::cerr << "seine: " << url.url << " is stored only in part\n";
    return pages_->add(
        UrlView(url.url),
        format_of(url.last_good.archive.stored ? url.last_good.type : url.type) == Format::html, page.body);
  }

  const StoredCrawl& crawl_;
  bool broken_;
  Choice choice_;
  std::optional<PageFolder> pages_;
  TableWriter table_;
  std::uint64_t unstored_ = 0;
  std::map<std::string, std::uint64_t> moved_away_;  // pages, by their file
};

}  // namespace

void export_crawl(const StoredCrawl& crawl, const ExportCall& call, std::ostream& out) {
  Exporter(crawl, call, format_named(call.format), out).run();
}

}  // namespace seine
