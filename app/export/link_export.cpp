#include "app/export/link_export.hpp"

#include "app/export/document_links.hpp"
#include "app/export/page_columns.hpp"
#include "app/export/selection.hpp"

namespace seine {

void export_links(const StoredCrawl& crawl, const ExportCall& call, TableWriter::Format format,
                  std::ostream& out) {
  constexpr std::array<const char*, 4> kind_names = {"page", "asset", "redirect", "sitemap"};
  const UrlRecords records(crawl);
  const Selection selection(crawl, call);
  ArchivedPages pages(crawl, records);
  PageColumns page_columns(crawl, records);
  TableWriter table(out, format, PageColumns::after({"from", "to", "text", "rel", "kind"}));
  const auto row_of = [&](const UrlRecord& from) {
    std::vector<TableWriter::Cell> row = {from.url, "", "", "", "redirect"};
    page_columns.append_to(row, from);
    return row;
  };

  const auto choose = [&](Key, const UrlRecord& url) {
    return may_have_links(url) && selection.includes_page(url);
  };
  pages.for_each("Reading links", choose, [&](const ArchivedPage& page) {
    std::vector<TableWriter::Cell> row = row_of(page.record);
    std::string lines;
    for_each_link(page, [&](const html::LocatedLink& link) {
      if (link.url.empty() || (link.written.starts_with('#') && link.url == page.record.url)) return;
      row[1] = records.as_stored(link.url);
      row[2] = std::string(link.text);
      row[3] = std::string(link.rel);
      row[4] = kind_names[static_cast<std::size_t>(link.kind)];
      lines += table.format(row);
    });
    return [&table, lines = std::move(lines)] { table.write(lines); };
  });
  records.for_each([&](Key, const UrlRecord& url) {
    if (!is_redirect(url) || !selection.includes(url.state, url.status) ||
        !selection.includes_host(UrlView(url.url).authority()))
      return;
    std::vector<TableWriter::Cell> row = row_of(url);
    row[1] = records.as_stored(records.location_of(url));
    table.write(table.format(row));
  });
  table.finish();
  pages.report_problems();
}

}  // namespace seine
