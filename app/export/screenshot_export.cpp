#include "app/export/screenshot_export.hpp"

#include "app/export/archived_pages.hpp"
#include "app/export/page_folder.hpp"
#include "app/export/selection.hpp"

namespace seine {

void export_screenshots(const StoredCrawl& crawl, const ExportCall& call, TableWriter::Format format,
                        std::ostream& out) {
  const UrlRecords records(crawl);
  const Selection selection(crawl, call);
  ArchivedPages pages(crawl, records);
  PageFolder folder("--screenshots", call.screenshots);
  TableWriter table(out, format, {"url", "file"});
  bool has_any = false;

  const auto choose = [&](Key, const UrlRecord& url) {
    return may_have_format(url, {Format::html}) && selection.includes_page(url);
  };
  pages.for_each("Saving screenshots", choose, [&](const ArchivedPage& page) -> ArchivedPages::Conclude {
    const ArchivePlace& place = best_copy(page.record);
    std::string picture = read_screenshot(crawl.folder.archive(), {place.file, place.offset});
    if (picture.empty()) return nullptr;
    return [&, url = page.record.url, picture = std::move(picture)] {
      has_any = true;
      const std::vector<TableWriter::Cell> row = {url, folder.add(UrlView(url), ".png", picture)};
      table.write(table.format(row));
    };
  });
  table.finish();
  if (!has_any) pages.console().warn("No page has a screenshot. A crawl takes them with --screenshots.");
  pages.report_problems();
}

}  // namespace seine
