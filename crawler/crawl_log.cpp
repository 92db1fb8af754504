#include "crawler/crawl_log.hpp"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/object.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "frontier/model/fault_policy.hpp"
#include "frontier/stats/rendering_json.hpp"
#include "frontier/url/route.hpp"

namespace seine {
namespace {

namespace json = boost::json;

Fault fault_named(std::string_view name) {
  for (std::size_t i = 0; i < fault_count; ++i) {
    if (policy_for(static_cast<Fault>(i)).name == name) return static_cast<Fault>(i);
  }
  return Fault::none;
}

// Throws for a line that `log_line` did not make.
Report report_in(const std::string& text) {
  const json::object line = json::parse(text).as_object();
  const auto text_at = [&](const char* key) {
    const json::value* value = line.if_contains(key);
    return value == nullptr || value->is_null() ? std::string() : std::string(value->as_string());
  };
  return {.url = canonical_url_with_route(text_at("url")).value(),
          .via = text_at("via"),
          .depth = line.at("depth").to_number<std::uint32_t>(),
          .will_retry = line.contains("will_retry"),
          .time = parse_rfc_3339(text_at("time")).value(),
          .outcome = {.status = line.at("status").to_number<std::uint16_t>(),
                      .fault = fault_named(text_at("error")),
                      .detail = text_at("detail"),
                      .elapsed = std::chrono::milliseconds(line.at("ms").to_number<std::uint32_t>()),
                      .logged = true}};
}

}  // namespace

std::string log_line(const Report& report) {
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
  if (outcome.rendering.reason != RenderReason::none) line["rendering"] = rendering_json(outcome.rendering);
  if (report.attempt > 1) line["attempt"] = report.attempt;
  if (report.will_retry) line["will_retry"] = true;
  return json::serialize(line);
}

std::string log_line(const SkippedLink& skip) {
  json::object line{{"url", skip.url}, {"reason", name_of(skip.reason)}, {"via", nullptr}};
  if (!skip.via.empty()) line["via"] = skip.via;
  if (skip.reason == Verdict::trap) line["trap"] = name_of(skip.trap);
  return json::serialize(line);
}

CrawlLogReader::CrawlLogReader(const std::filesystem::path& path, std::uint64_t offset)
    : file_(path, std::ios::binary) {
  if (!std::filesystem::exists(path)) return;
  if (!file_) throw std::runtime_error("cannot read " + path.string());
  const std::uint64_t size = std::filesystem::file_size(path);
  bytes_left_ = size - std::min(size, offset);
  file_.seekg(static_cast<std::streamoff>(size - bytes_left_));
}

std::optional<Report> CrawlLogReader::next() {
  for (std::string line; bytes_left_ > 0 && std::getline(file_, line);) {
    bytes_left_ -= std::min<std::uint64_t>(bytes_left_, line.size() + 1);
    try {
      return report_in(line);
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception&) {
      ++bad_lines_;
    }
  }
  if (file_.bad()) throw std::runtime_error("cannot read the crawl's log");
  return {};
}

}  // namespace seine
