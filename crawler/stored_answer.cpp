#include "crawler/stored_answer.hpp"

#include "crawler/archive/http_head.hpp"
#include "crawler/archive/stored_page.hpp"
#include "crawler/archive/warc_record.hpp"
#include "crawler/fetch/curl_results.hpp"
#include "crawler/media_type.hpp"
#include "frontier/ascii.hpp"
#include "frontier/url/canonical.hpp"

namespace seine {
namespace {

std::vector<std::string> values_of(std::string_view head, std::string_view name) {
  std::vector<std::string> values;
  while (!head.empty()) {
    std::string_view line = ascii::take_until(head, '\n');
    if (ascii::same(ascii::take_until(line, ':'), name)) values.emplace_back(ascii::trim(line));
  }
  return values;
}

std::string first_of(std::string_view head, std::string_view name) {
  std::vector<std::string> values = values_of(head, name);
  return values.empty() ? std::string() : std::move(values.front());
}

Fault fault_of(Truncation truncation) {
  switch (truncation) {
    case Truncation::none:
      return Fault::none;
    case Truncation::length:
      return Fault::too_large;
    case Truncation::time:
      return Fault::too_slow;
    case Truncation::disconnect:
      return Fault::cut_body;
    default:
      return Fault::unwanted_type;
  }
}

void read_head(std::string_view head, Time time, Response& response) {
  Outcome& outcome = response.outcome;
  outcome.status = static_cast<std::uint16_t>(status_of(head));
  if (const auto types = values_of(head, "Content-Type"); !types.empty())
    response.content_type = types.back();
  outcome.type = media_type_of(response.content_type);
  outcome.validators = {as_validator(first_of(head, "ETag")), as_validator(first_of(head, "Last-Modified"))};
  if (outcome.status >= 300) {
    response.location = first_of(head, "Location");
    outcome.retry_after = parse_retry_after(first_of(head, "Retry-After"), first_of(head, "Date"),
                                            std::chrono::system_clock::to_time_t(time));
  }
  outcome.set_cookie =
      !field_of(head, "Set-Cookie").empty() || !field_of(head, "X-Crawler-Set-Cookie").empty();
  response.content_encoding = field_of(head, "Content-Encoding");
  response.refresh = first_of(head, "Refresh");
  response.robots_tags = values_of(head, "X-Robots-Tag");
}

}  // namespace

std::optional<StoredAnswer> read_stored_head(const std::filesystem::path& folder, ArchiveLocation location) {
  const std::optional<WarcRecord> record = peek_record(folder, location);
  if (!record) return {};
  const auto url = canonical_url(record->field("WARC-Target-URI"));
  const auto time = parse_rfc_3339(record->field("WARC-Date"));
  if (!url || !time) return {};

  StoredAnswer answer{*url, *time, location};
  Outcome& outcome = answer.response.outcome;
  if (record->field("WARC-Profile") == not_modified_profile) {
    outcome.status = 304;
  } else {
    read_head(record->block, *time, answer.response);
  }
  outcome.fault = fault_of(truncation_named(record->field("WARC-Truncated")));
  outcome.address = record->field("WARC-IP-Address");
  outcome.archive = {true, location.file, location.offset};
  if (outcome.status == 0) return {};
  return answer;
}

std::optional<std::string> read_stored_body(const std::filesystem::path& folder,
                                            const StoredAnswer& answer) try {
  if (answer.response.outcome.status == 304) return "";
  return read_page(folder, answer.location).body;
} catch (const DamagedRecord&) {
  return {};
} catch (const std::system_error& error) {
  if (error.code() != std::errc::no_such_file_or_directory) throw;
  return {};
}

}  // namespace seine
