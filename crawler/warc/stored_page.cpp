#include "crawler/warc/stored_page.hpp"

#include "crawler/parse/coding/content_coding.hpp"
#include "crawler/parse/http_head.hpp"
#include "crawler/warc/body_codings.hpp"
#include "crawler/warc/warc_record.hpp"

namespace seine {

StoredPage read_page(const std::filesystem::path& folder, ArchiveLocation location) {
  WarcRecord record = read_record(folder, location);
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
