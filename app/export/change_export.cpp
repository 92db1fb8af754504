#include "app/export/change_export.hpp"

#include "app/export/page_columns.hpp"
#include "base/ascii.hpp"
#include "base/parse_number.hpp"
#include "base/quantities.hpp"
#include "base/usage_error.hpp"
#include "frontier/model/page_history.hpp"

namespace seine {
namespace {

std::optional<Time> time_since(const std::string& typed) {
  constexpr std::size_t unix_time_digits = 10;
  if (typed.empty()) return {};
  const std::string_view text = ascii::trim(typed);
  if (const auto time = parse_rfc_3339(text)) return time;
  if (const auto seconds = parse_number<std::int64_t>(text); seconds && text.size() == unix_time_digits)
    return Time(std::chrono::seconds(*seconds));
  try {
    // A bare number may as well be a year, or a date without its dashes.
    if (!text.empty() && ascii::is_letter(text.back()))
      return SystemClock().now() - parse_duration("--since", text);
  } catch (const UsageError&) {  // NOLINT(bugprone-empty-catch)
  }
  refuse_flag("--since", typed,
              "a time such as 2026-05-01 or 2026-05-01T14:30:00+02:00, or an age such as 2d");
}

}  // namespace

void export_changes(const StoredCrawl& crawl, const ExportCall& call, TableWriter::Format format,
                    std::ostream& out) {
  const std::optional<Time> since = time_since(call.since);
  const std::vector<std::string> hosts = known_hosts(crawl, call.hosts);
  const UrlRecords records(crawl);
  PageColumns page_columns(crawl, records);
  TableWriter table(out, format,
                    PageColumns::after({"url", "change", "time", "status", "type"}, {"location"}));
  records.for_each([&](Key, const UrlRecord& url) {
    const std::optional<DatedChange> found = url.sitemap ? std::nullopt : change_of(url, since);
    if (!found || (!hosts.empty() && std::ranges::count(hosts, UrlView(url.url).authority()) == 0)) return;
    std::vector<TableWriter::Cell> row = {
        url.url, std::string(page_change_names[static_cast<std::size_t>(found->change)]),
        rfc_3339(found->time), std::uint64_t{url.status}, url.type};
    page_columns.append_to(row, url);
    row.emplace_back(records.location_of(url));
    table.write(table.format(row));
  });
  table.finish();
}

}  // namespace seine
