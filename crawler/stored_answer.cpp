#include "crawler/stored_answer.hpp"

#include <array>

#include "crawler/fetch/curl_results.hpp"
#include "crawler/parse/http_head.hpp"
#include "crawler/warc/stored_page.hpp"
#include "crawler/warc/warc_record.hpp"
#include "frontier/stats/rendering_json.hpp"
#include "frontier/url/route.hpp"

namespace seine {

std::optional<StoredAnswer> read_stored_head(const std::filesystem::path& folder, ArchiveLocation location) {
  const std::optional<WarcRecord> record = peek_record(folder, location);
  if (!record || !record->field(requested_by_field).empty()) return {};
  const auto url = canonical_url_with_route(record->field("WARC-Target-URI") + record->field(route_field));
  const auto time = parse_rfc_3339(record->field("WARC-Date"));
  if (!url || !time) return {};

  StoredAnswer answer{*url, *time, location};
  Outcome& outcome = answer.response.outcome;
  if (record->field("WARC-Profile") == not_modified_profile) {
    outcome.status = 304;
  } else {
    const std::string_view head = std::string_view(record->block).substr(0, head_length(record->block));
    const std::time_t then = std::chrono::system_clock::to_time_t(*time);
    const auto cookies = read_head(status_of(head), last_head(head), then, answer.response);
    outcome.set_cookie = !cookies.empty() || !field_of(head, "X-Crawler-Set-Cookie").empty();
  }
  // In the order of Truncation.
  constexpr std::array faults = {Fault::none, Fault::too_large, Fault::too_slow, Fault::cut_body,
                                 Fault::unwanted_type};
  outcome.fault = faults.at(static_cast<std::size_t>(truncation_named(record->field("WARC-Truncated"))));
  outcome.address = record->field("WARC-IP-Address");
  outcome.rendering = parse_rendering(record->field(rendering_field));
  outcome.archive = {true, location.file, location.offset};
  if (outcome.status == 0) return {};
  return answer;
}

std::optional<std::string> read_stored_body(const std::filesystem::path& folder, StoredAnswer& answer) try {
  if (answer.response.outcome.status == 304) return "";
  if (is_rendered(answer.response.outcome.rendering.reason)) {
    if (StoredPage dom = read_page(folder, answer.location); dom.is_dom)
      answer.response.snapshot = {std::move(dom.body), std::move(dom.content_type)};
  }
  StoredPage page = read_response(folder, answer.location);
  answer.response.content_encoding = std::move(page.content_encoding);
  return std::move(page.body);
} catch (const DamagedRecord&) {
  return {};
} catch (const std::system_error& error) {
  if (error.code() != std::errc::no_such_file_or_directory) throw;
  return {};
}

}  // namespace seine
