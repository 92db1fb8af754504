#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "frontier/stats/rendering.hpp"

namespace seine {

// Why a body is not whole: the values of WARC-Truncated.
enum class Truncation { none, length, time, disconnect, unspecified };

// Where a response lies: the number in its file's name, and the offset of its gzip member.
struct ArchiveLocation {
  std::uint32_t file = 0;
  std::uint64_t offset = 0;

  auto operator<=>(const ArchiveLocation&) const = default;  // NOLINT(modernize-use-nullptr)
};

// What a browser has made of a page. Either part may be missing.
struct Snapshot {
  std::string dom;           // as markup in UTF-8
  std::string content_type;  // of that
  std::string screenshot;    // a PNG
};

// One request and its response. The texts are borrowed.
struct Exchange {
  std::string_view url;      // canonical, and perhaps with a route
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
  // For a page, if the crawl renders.
  const Rendering* rendering = nullptr;
  const Snapshot* snapshot = nullptr;
  // For a request that a page has made in the browser: that page.
  std::string_view requested_by;
};

}  // namespace seine
