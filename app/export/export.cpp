#include "app/export/export.hpp"

#include <thread>
#include <utility>

#include "app/export/broken_links.hpp"
#include "app/export/change_export.hpp"
#include "app/export/link_export.hpp"
#include "app/export/offline_copy.hpp"
#include "app/export/page_columns.hpp"
#include "app/export/screenshot_export.hpp"
#include "app/export/seed_export.hpp"
#include "app/export/selection.hpp"
#include "app/export/text_export.hpp"
#include "app/export/wacz_export.hpp"
#include "app/pipeline.hpp"
#include "base/ascii.hpp"
#include "base/quantities.hpp"

namespace seine {
namespace {

TableWriter::Format format_named(const std::string& name) {
  if (name.empty() || ascii::same(name, "csv")) return TableWriter::Format::csv;
  if (!ascii::same(name, "jsonl")) refuse_flag("--format", name, "csv or jsonl");
  return TableWriter::Format::jsonl;
}

std::vector<std::string> columns_for(const ExportCall& call) {
  std::vector<std::string> columns = {"url",   "state", "status", "error", "time",
                                      "depth", "type",  "bytes",  "via"};
  if (call.broken) columns.emplace_back("link");
  if (!call.pages.empty()) columns.emplace_back("file");
  return PageColumns::after(std::move(columns), {"location"});
}

class Exporter {
 public:
  Exporter(const StoredCrawl& crawl, const ExportCall& call, TableWriter::Format format, std::ostream& out)
      : crawl_(crawl),
        records_(crawl),
        selection_(crawl, call),
        page_columns_(crawl, records_),
        archive_(crawl, records_),
        pages_(call.pages.empty()
                   ? std::nullopt
                   : std::make_optional<OfflineCopy>(
                         call.pages, call.keep_links, records_, archive_,
                         [this](Key key, const UrlRecord& url) { return has_file(key, url); })),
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
    archive_.console().clear_status();
    if (pages_) pages_->rewrite_links();
    archive_.report_problems();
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
        rows.text +=
            broken_ ? broken_rows(key, decode<UrlRecord>(bytes)) : url_row(key, decode<UrlRecord>(bytes));
    };
    const auto write = [&](const Rows& rows) {
      table_.write(rows.text);
      done_ += rows.records.size();
      if (archive_.console().status_due(std::chrono::seconds(10)))
        archive_.console().status("Exporting: " + show_counted(done_, "URL"));
    };
    if (!pages_)
      return Pipeline<Rows>(2 * std::max(4U, std::thread::hardware_concurrency())).run(split, format, write);
    // Files are written one by one, since their order decides which page gets a name that two want.
    Pipeline<Rows>().run_serially(split, format, write);
  }

  bool is_selected(const UrlRecord& url) const {
    // With --pages, a URL that is queued for a later visit has the row of its earlier one, and its file.
    if (url.state == UrlState::queued && (!pages_ || url.url.empty())) return false;
    return selection_.includes(url.state, url.status) &&
           selection_.includes_host(UrlView(url.url).authority());
  }

  bool has_file(Key key, const UrlRecord& url) const {
    return selection_.includes_page(url) && (!broken_ || !broken_->sources_of(key).empty());
  }

  // Like `url_row`, it is empty for a URL that is not selected.
  std::string broken_rows(Key key, const UrlRecord& url) {
    const std::vector<BrokenLinks::Source> sources = broken_->sources_of(key);
    if (sources.empty() || !is_selected(url)) return {};
    std::vector<TableWriter::Cell> row = row_of(key, url, is_redirect(url) ? "redirect_loop" : error_of(url));
    std::string rows;
    for (const BrokenLinks::Source& source : sources) {
      row[table_.column("via")] = source.document;
      row[table_.column("link")] = source.link;
      rows += table_.format(row);
    }
    return rows;
  }

  // A revisit that failed does not stand for the page, unless such failures are what is asked for.
  std::string url_row(Key key, UrlRecord url) {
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
    return is_selected(url) ? table_.format(row_of(key, url, error)) : "";
  }

  std::vector<TableWriter::Cell> row_of(Key key, const UrlRecord& url, std::string_view error) {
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
                             records_.get(url.via).url};
    if (broken_) row.emplace_back();
    if (pages_) row.emplace_back(has_file(key, url) ? pages_->add(key, url) : "");
    page_columns_.append_to(row, url);
    row.emplace_back(records_.location_of(url));
    return row;
  }

  void write_queued(const std::string& url, const QueueEntry& entry) {
    if (!selection_.includes_host(UrlView(url).authority()) || (pages_ && entry.revisit != Revisit::no))
      return;
    std::vector<TableWriter::Cell> row = {url, "queued", "", "", "", entry.depth, "", "", entry.via};
    row.resize(table_.width());
    const Key via = entry.via.empty() ? Key() : Fingerprinter(crawl_.manifest.seed)(entry.via);
    row[table_.column("seed")] = page_columns_.seed_of(url, via);
    table_.write(table_.format(row));
  }

  const StoredCrawl& crawl_;
  const UrlRecords records_;
  Selection selection_;
  PageColumns page_columns_;
  ArchivedPages archive_;
  std::optional<BrokenLinks> broken_;
  std::optional<OfflineCopy> pages_;
  TableWriter table_;
  std::uint64_t done_ = 0;
};

}  // namespace

void export_crawl(const StoredCrawl& crawl, ExportCall call, std::ostream& out) {
  for (const std::string* path : {&call.pages, &call.markdown, &call.wacz, &call.screenshots}) {
    if (path->starts_with("--"))
      throw UsageError("a directory or a file is missing before " + printable(*path));
  }
  call.text |= !call.selected.empty();
  if (call.whole && !call.text && call.markdown.empty())
    throw UsageError("--whole needs --text or --markdown");
  if (call.text && !call.format.empty() && format_named(call.format) != TableWriter::Format::jsonl)
    throw UsageError("--text writes JSON Lines. Leave out --format.");
  if (call.text) return export_text(crawl, call, TableWriter::Format::jsonl, out);
  if (!call.markdown.empty()) return export_text(crawl, call, format_named(call.format), out);
  if (call.links) return export_links(crawl, call, format_named(call.format), out);
  if (!call.wacz.empty()) return export_wacz(crawl, call.wacz, out);
  if (!call.screenshots.empty()) return export_screenshots(crawl, call, format_named(call.format), out);
  if (call.seeds) return export_seeds(crawl, format_named(call.format), out);
  if (call.changes) return export_changes(crawl, call, format_named(call.format), out);
  Exporter(crawl, call, format_named(call.format), out).run();
}

}  // namespace seine
