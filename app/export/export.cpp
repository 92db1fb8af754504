#include "app/export/export.hpp"

#include <algorithm>
#include <bitset>
#include <iostream>
#include <map>
#include <utility>

#include "app/exit.hpp"
#include "app/export/broken_links.hpp"
#include "app/export/change_export.hpp"
#include "app/export/page_charset.hpp"
#include "app/export/page_folder.hpp"
#include "app/export/seed_export.hpp"
#include "app/export/table_writer.hpp"
#include "app/pipeline.hpp"
#include "base/ascii.hpp"
#include "base/quantities.hpp"
#include "crawler/parse/media_type.hpp"
#include "crawler/warc/stored_page.hpp"
#include "crawler/warc/warc_record.hpp"
#include "frontier/model/last_good.hpp"

namespace seine {
namespace {

TableWriter::Format format_named(const std::string& name) {
  if (ascii::same(name, "csv")) return TableWriter::Format::csv;
  if (!ascii::same(name, "jsonl")) refuse_flag("--format", name, "csv or jsonl");
  return TableWriter::Format::jsonl;
}

// Which URLs are wanted.
class Selection {
 public:
  Selection(const StoredCrawl& crawl, const ExportCall& call)
      : pages_(!call.pages.empty()), hosts_(known_hosts(crawl, call.hosts)) {
    for (const std::string& name : call.states) {
      const auto* found = std::find(url_state_names.begin(), url_state_names.end(), ascii::lower(name));
      if (found == url_state_names.end()) refuse_flag("--state", name, "queued, fetched, failed or dropped");
      states_.set(found - url_state_names.begin());
    }
    for (const std::string& status : call.statuses) add_status(ascii::lower(status));
  }

  bool includes(UrlState state, int status) const {
    // A page stays in the archive while its revisit is queued, or has failed.
    const bool has_status = state == UrlState::fetched || pages_;
    return (states_.none() || states_[static_cast<std::size_t>(state)]) &&
           (statuses_.none() || (has_status && status < 1000 && statuses_[status]));
  }
  bool includes_host(std::string_view name) const {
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
  columns.emplace_back("location");
  return columns;
}

class Exporter {
 public:
  Exporter(const StoredCrawl& crawl, const ExportCall& call, TableWriter::Format format, std::ostream& out)
      : crawl_(crawl),
        records_(crawl),
        selection_(crawl, call),
        writes_any_status_(call.broken || !call.statuses.empty()),
        pages_(call.pages.empty() ? std::nullopt : std::optional<PageFolder>(call.pages)),
        table_(out, format, columns_for(call)) {
    if (call.broken) broken_.emplace(crawl, records_);
  }

  void run() {
    // The store pushes its records, and a pipeline pulls, so they go through it a chunk at a time.
    constexpr std::size_t records_per_chunk = 8192;
    std::vector<StoredRecord> chunk;
    crawl_.store->scan(Table::urls, [&](Key key, std::string_view bytes) {
      chunk.emplace_back(key, bytes);
      if (chunk.size() == records_per_chunk) write_records(std::exchange(chunk, {}));
    });
    write_records(chunk);
    if (!broken_ && selection_.includes(UrlState::queued, 0))
      records_.for_each_queued(
          [&](const std::string& url, const QueueEntry& entry) { write_queued(url, entry); });
    table_.finish();
    if (unstored_ > 0)
      std::cerr << "seine: " << show_counted(unstored_, "page is", "pages are") << " not in "
                << (crawl_.node ? "this node's" : "the") << " archive\n";
    for (const auto& [file, pages] : missing_files_)
      std::cerr << "seine: " << show_counted(pages, "page is", "pages are") << " in " << printable(file)
                << ", which is missing\n";
    if (damaged_ > 0)
      std::cerr << "seine: " << show_counted(damaged_, "page has", "pages have") << " a damaged record\n";
    if (damaged_ > 0 || !missing_files_.empty()) {
      std::cerr
          << "seine: to fetch these pages again, run `seine forget DIR --missing` and resume the crawl\n";
      throw Exit(ExitStatus::failed);
    }
  }

 private:
  using StoredRecord = std::pair<Key, std::string>;
  struct Rows {
    std::span<const StoredRecord> records;
    std::string text;
  };

  void write_records(std::span<const StoredRecord> rest) {
    const auto split = [&](Rows& rows) {
      rows.records = rest.first(std::min<std::size_t>(rest.size(), 256));
      rest = rest.subspan(rows.records.size());
      return !rows.records.empty();
    };
    const auto format = [&](Rows& rows) {
      rows.text.clear();
      for (const auto& [key, bytes] : rows.records)
        rows.text += broken_ ? broken_row(key, decode<UrlRecord>(bytes)) : url_row(decode<UrlRecord>(bytes));
    };
    const auto write = [&](const Rows& rows) { table_.write(rows.text); };
    if (!pages_) return Pipeline<Rows>().run(split, format, write);
    // Files are written one by one, since their order decides which page gets a name that two want.
    Pipeline<Rows>().run_serially(split, format, write);
  }

  bool is_selected(const UrlRecord& url) const {
    // With --pages, a URL that is queued for a later visit has the row of its earlier one, and its file.
    if (url.state == UrlState::queued && (!pages_ || url.url.empty())) return false;
    return selection_.includes(url.state, url.status) &&
           selection_.includes_host(UrlView(url.url).authority());
  }

  // Like `url_row`, it is empty for a URL that is not selected.
  std::string broken_row(Key fingerprint, const UrlRecord& url) {
    const BrokenLinks::Source* source = broken_->source_of(fingerprint);
    if (source == nullptr || !is_selected(url)) return {};
    return row_of(url, is_redirect(url) ? "redirect_loop" : error_of(url), *source);
  }

  // A revisit that failed does not stand for the page, unless such failures are what is asked for.
  std::string url_row(UrlRecord url) {
    std::string_view error = error_of(url);
    if (const GoodCopy good = url.last_good;
        revisit_has_failed(url) && selection_.includes(url.state, good.status)) {
      const bool has_response = url.state == UrlState::fetched;
      url.status = good.status;
      url.type = good.type;
      url.bytes = good.bytes;
      if (has_response) url.time = good.time;
      if (has_response || error.empty()) error = "revisit_failed";
    }
    return is_selected(url) ? row_of(url, error, {records_.get(url.via).url}) : "";
  }

  std::string row_of(const UrlRecord& url, std::string_view error, const BrokenLinks::Source& source) {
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
                             source.document};
    if (broken_) row.emplace_back(source.link);
    if (pages_) row.emplace_back(write_page(url));
    row.emplace_back(records_.location_of(url));
    return table_.format(row);
  }

  void write_queued(const std::string& url, const QueueEntry& entry) {
    if (!selection_.includes_host(UrlView(url).authority()) || (pages_ && entry.revisit != Revisit::no))
      return;
    std::vector<TableWriter::Cell> row = {url, "queued", "", "", "", entry.depth, "", "", entry.via};
    row.resize(table_.width());
    table_.write(table_.format(row));
  }

  std::string write_page(const UrlRecord& url) try {
    if (url.status / 100 != 2 && !(writes_any_status_ && url.status != 0)) return {};
    if (!crawl_.why_not_archived(url).empty()) {
      ++unstored_;
      return {};
    }
    const ArchivePlace& place = best_copy(url);
    if (const auto file = crawl_.folder.archive() / warc_name(place.file); !std::filesystem::exists(file)) {
      ++missing_files_[file.string()];
      return {};
    }
    StoredPage page = read_page(crawl_.folder.archive(), {place.file, place.offset});
    if (!decode_page(page)) std::cerr << "seine: " << url.url << " is stored only in part\n";
    keep_charset(page.content_type, page.body);
    return pages_->add(
        UrlView(url.url),
        format_of(url.last_good.archive.stored ? url.last_good.type : url.type) == Format::html, page.body);
  } catch (const DamagedRecord& damage) {
    std::cerr << "seine: " << url.url << ": " << printable(damage.what()) << '\n';
    ++damaged_;
    return {};
  }

  const StoredCrawl& crawl_;
  const UrlRecords records_;
  Selection selection_;
  bool writes_any_status_;  // to a file, and not only those with 2xx
  std::optional<BrokenLinks> broken_;
  std::optional<PageFolder> pages_;
  TableWriter table_;
  std::uint64_t unstored_ = 0;
  std::uint64_t damaged_ = 0;
  std::map<std::string, std::uint64_t> missing_files_;  // pages, by their file
};

}  // namespace

void export_crawl(const StoredCrawl& crawl, const ExportCall& call, std::ostream& out) {
  if (call.seeds) return export_seeds(crawl, format_named(call.format), out);
  if (call.changes) return export_changes(crawl, call, format_named(call.format), out);
  Exporter(crawl, call, format_named(call.format), out).run();
}

}  // namespace seine
