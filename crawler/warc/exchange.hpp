#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

namespace seine {

// Why a body is not whole: the values of WARC-Truncated.
enum class Truncation { none, length, time, disconnect, unspecified };

// Where a response lies: the number in its file's name, and the offset of its gzip member.
struct ArchiveLocation {
  std::uint32_t file = 0;
  std::uint64_t offset = 0;

  auto operator<=>(const ArchiveLocation&) const = default;  // NOLINT(modernize-use-nullptr)
};

// One request and its response. The texts are borrowed.
struct Exchange {
  std::string_view url;      // canonical
  std::string_view address;  // the IP address connected to; may be empty
  // In the form of HTTP/1.1, without credentials.
  std::string_view request_head;
  // The status line and header lines as they came, in any version of HTTP. Of several heads the last counts.
  std::string_view response_head;
  // Without its transfer coding, with its content coding.
  std::string_view body;
  std::chrono::system_clock::time_point time;
  Truncation truncation = Truncation::none;
  int status = 0;
  // For a 304: when the page that has not changed was fetched, and where it lies. Either is enough for a
  // revisit record; with the location, replay tools and `read_page` also find the body.
  std::optional<std::chrono::system_clock::time_point> earlier_fetch;
  std::optional<ArchiveLocation> earlier_location;
};

}  // namespace seine
