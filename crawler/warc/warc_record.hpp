// Single WARC 1.1 records (ISO 28500:2017), each a gzip member: writing one, and reading it back.
#pragma once

#include <chrono>
#include <filesystem>
#include <fstream>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "crawler/warc/exchange.hpp"

namespace seine {

// Section 6.7
constexpr std::string_view same_payload_profile =
    "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest";
constexpr std::string_view not_modified_profile =
    "http://netpreserve.org/warc/1.1/revisit/server-not-modified";

// Our own fields of a response or a revisit. docs/reference/crawl-directory.md explains them.
constexpr std::string_view route_field = "Seine-Route";
constexpr std::string_view requested_by_field = "Seine-Requested-By";
constexpr std::string_view rendering_field = "Seine-Rendering";
constexpr std::string_view dom_distance_field = "Seine-DOM-Distance";
constexpr std::string_view screenshot_distance_field = "Seine-Screenshot-Distance";

// "seine-00007.warc.gz", and the way back.
std::string warc_name(std::uint32_t file);
std::optional<std::uint32_t> warc_number(std::string_view name);

// "<urn:uuid:…>", at random.
std::string new_record_id();
// "2024-05-01T12:30:00Z"
std::string warc_date(std::chrono::system_clock::time_point time);
// "sha1:" and the base 32 of the digest of both parts.
std::string warc_digest(std::string_view bytes, std::string_view more = {});

std::string_view name_of(Truncation truncation);
Truncation truncation_named(std::string_view name);

class RecordBuilder {
 public:
  RecordBuilder(std::string_view type, std::string_view id, std::string_view date);

  // An empty value is left out.
  RecordBuilder& field(std::string_view name, std::string_view value);
  // The fields that `WarcRecord::original` reads.
  RecordBuilder& original(ArchiveLocation location);
  // Ends the record with a block of `head` and `body`, and appends its gzip member to `out`.
  void append_to(std::string& out, std::string_view content_type, std::string_view head,
                 std::string_view body = {});

 private:
  std::string text_;
};

struct WarcRecord {
  std::string header;
  std::string block;
  std::uint64_t stored_length = 0;  // of its gzip member, if it was read whole
  std::string body_start;           // if it was not

  std::string field(std::string_view name) const;
  // Where the response lies that this revisit repeats.
  std::optional<ArchiveLocation> original() const;
};

struct DamagedRecord : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Throws DamagedRecord, or std::system_error if the file cannot be opened. Both name the file.
WarcRecord read_record(const std::filesystem::path& folder, ArchiveLocation location);
// A record with only the HTTP head of its block, if one can be read there. It reads about `least_bytes` in
// all.
std::optional<WarcRecord> peek_record(const std::filesystem::path& folder, ArchiveLocation location,
                                      std::size_t least_bytes = 0);

// For a file that may be damaged.
class WarcReader {
 public:
  // Throws std::system_error.
  explicit WarcReader(const std::filesystem::path&);

  // Nothing unless a whole record begins there.
  std::optional<WarcRecord> record_at(std::uint64_t offset);
  // The first offset, from this one on, at which one does. It may lie within the body of another.
  std::optional<std::uint64_t> find_record(std::uint64_t from);

 private:
  std::ifstream file_;
};

}  // namespace seine
