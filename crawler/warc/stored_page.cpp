#include "crawler/warc/stored_page.hpp"

#include "base/parse_number.hpp"
#include "crawler/parse/coding/content_coding.hpp"
#include "crawler/parse/http_head.hpp"
#include "crawler/warc/body_codings.hpp"
#include "crawler/warc/warc_record.hpp"

namespace seine {
namespace {

// The part of its snapshot that a response leads to with this field.
std::optional<WarcRecord> snapshot_part(const std::filesystem::path& folder, ArchiveLocation location,
                                        const WarcRecord& response, std::string_view distance_field) {
  const auto distance = parse_number<std::uint64_t>(response.field(distance_field));
  if (!distance) return {};
  return read_record(folder, {location.file, location.offset - std::min(*distance, location.offset)});
}

StoredPage response_in(const std::filesystem::path& folder, WarcRecord record) {
  std::string head = record.block.substr(0, head_length(record.block));
  const std::string url = record.field("WARC-Target-URI");
  std::string date = record.field("WARC-Date");
  if (const std::optional<ArchiveLocation> original = record.original()) {
    const bool not_modified = record.field("WARC-Profile") == not_modified_profile;
    record = read_record(folder, *original);
    if (not_modified) head = record.block.substr(0, head_length(record.block));
  }
  record.block.erase(0, head_length(record.block));
  return {status_of(head),
          field_of(head, "Content-Type"),
          codings_of(url, head, record.block),
          std::move(record.block),
          truncation_named(record.field("WARC-Truncated")),
          std::move(date),
          record.field("WARC-Payload-Digest")};
}

}  // namespace

StoredPage read_response(const std::filesystem::path& folder, ArchiveLocation location) {
  return response_in(folder, read_record(folder, location));
}

StoredPage read_page(const std::filesystem::path& folder, ArchiveLocation location) {
  WarcRecord response = read_record(folder, location);
  std::optional<WarcRecord> dom = snapshot_part(folder, location, response, dom_distance_field);
  if (!dom) return response_in(folder, std::move(response));
  return {.status = status_of(response.block),
          .content_type = dom->field("Content-Type"),
          .body = std::move(dom->block),
          .date = response.field("WARC-Date"),
          .digest = dom->field("WARC-Payload-Digest"),
          .is_dom = true};
}

std::string read_screenshot(const std::filesystem::path& folder, ArchiveLocation location) {
  auto picture = snapshot_part(folder, location, read_record(folder, location), screenshot_distance_field);
  return picture ? std::move(picture->block) : std::string();
}

bool decode_page(StoredPage& page, std::size_t longest) {
  bool whole = page.truncation == Truncation::none;
  if (is_coded(page.content_encoding)) {
    std::string decoded;
    whole &= decode_body(page.content_encoding, page.body, longest, decoded) == DecodeResult::whole;
    page.body = std::move(decoded);
    page.content_encoding.clear();
  }
  return whole;
}

}  // namespace seine
