#include "crawler/crawl_files.hpp"

#include <spdlog/fmt/fmt.h>

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/object.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <charconv>

#include "frontier/ascii.hpp"
#include "frontier/fault_policy.hpp"

namespace seine {
namespace {

namespace json = boost::json;

std::string rfc_3339(Time time) {
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(std::chrono::floor<std::chrono::milliseconds>(time - day));
  return fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count(),
                     clock.subseconds().count());
}

std::string line_of(const Report& report) {
  std::array<unsigned char, 2048> space;
  json::monotonic_resource memory(space.data(), space.size());
  json::object line(12, &memory);
  const auto text_or_null = [&](const char* key, const std::string& text) {
    json::value& value = line[key];
    if (!text.empty()) value = text;
  };
  const Outcome& outcome = report.outcome;
  line["url"] = report.url;
  line["status"] = outcome.status;
  line["time"] = rfc_3339(report.time);
  line["depth"] = report.depth;
  text_or_null("via", report.via);
  text_or_null("type", outcome.type);
  line["bytes"] = outcome.bytes;
  line["ms"] = std::chrono::round<std::chrono::milliseconds>(outcome.elapsed).count();
  if (!outcome.location.empty()) line["location"] = outcome.location;
  if (outcome.fault != Fault::none) line["error"] = json::string_view(policy_for(outcome.fault).name);
  if (!outcome.detail.empty()) line["detail"] = outcome.detail;
  if (report.attempt > 1) line["attempt"] = report.attempt;
  if (report.will_retry) line["will_retry"] = true;
  return json::serialize(line);
}

}  // namespace

// A mark is the log's length, a space, and the archive's own mark.
void CrawlFiles::open(std::string_view mark) {
  std::uint64_t length = UINT64_MAX;  // a log that a new crawl finds is somebody's, and is kept
  const std::string_view digits = ascii::take_until(mark, ' ');
  std::from_chars(digits.begin(), digits.end(), length);
  log_.emplace(folder_.log(), length);
  archive_.emplace(folder_.archive(), options_, mark);
}

std::string CrawlFiles::sync(std::span<const Report> reports) {
  std::string lines;
  for (const Report& report : reports) lines.append(line_of(report)).push_back('\n');
  log_->append(lines);
  log_->sync();
  return std::to_string(log_->length()) + ' ' + archive_->sync();
}

}  // namespace seine
