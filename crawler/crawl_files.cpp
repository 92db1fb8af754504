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

std::string line_of(const SkippedLink& skip) {
  json::object line{{"url", skip.url}, {"reason", name_of(skip.reason)}, {"via", nullptr}};
  if (!skip.via.empty()) line["via"] = skip.via;
  if (skip.reason == Verdict::trap) line["trap"] = name_of(skip.trap);
  return json::serialize(line);
}

template <class Entry>
void append_durably(AppendFile& log, std::span<const Entry> entries) {
  std::string lines;
  for (const Entry& entry : entries) lines.append(line_of(entry)).push_back('\n');
  log.append(lines);
  log.sync();
}

std::uint64_t take_length(std::string_view& mark) {
  std::uint64_t length = UINT64_MAX;  // a log that a new crawl finds is somebody's, and is kept
  const std::string_view digits = ascii::take_until(mark, ' ');
  std::from_chars(digits.begin(), digits.end(), length);
  return length;
}

}  // namespace

// A mark is the lengths of the two logs and the archive's own mark, with spaces between. A length of "-" cuts
// nothing.
void CrawlFiles::open(std::string_view mark) {
  log_.emplace(folder_.log(), take_length(mark));
  const std::uint64_t skips_length = take_length(mark);
  if (std::filesystem::exists(folder_.skips())) skips_.emplace(folder_.skips(), skips_length);
  archive_.emplace(folder_.archive(), options_, mark);
}

std::string CrawlFiles::sync(std::span<const Report> reports, std::span<const SkippedLink> skips) {
  cookies_.sync();
  append_durably(*log_, reports);
  if (!skips.empty()) append_durably(skips_ ? *skips_ : skips_.emplace(folder_.skips(), 0), skips);
  if (logs_have_ended_) return "- - " + archive_->sync();
  return fmt::format("{} {} {}", log_->length(), skips_ ? skips_->length() : 0, archive_->sync());
}

}  // namespace seine
