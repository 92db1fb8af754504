#pragma once

#include <filesystem>
#include <string>

#include "crawler/warc/exchange.hpp"

namespace seine {

constexpr std::size_t highest_max_body = 1 << 30;

struct StoredPage {
  int status = 0;
  std::string content_type;
  // All of the body's codings, for `decode_body`.
  std::string content_encoding;
  // As it is stored, with those codings.
  std::string body;
  Truncation truncation = Truncation::none;
  std::string date;     // the record's WARC-Date
  std::string digest;   // and its WARC-Payload-Digest
  bool is_dom = false;  // the body is what a browser has made of the response
};

// Reads what `Archive::add` stored, also beside a running crawl. A repeated body is read from its original,
// and a 304 that was given an earlier location yields that earlier page.
// Throws std::runtime_error, naming the file, if that is missing or damaged.
StoredPage read_response(const std::filesystem::path& folder, ArchiveLocation location);
// The same, but for a page that was rendered it is the DOM.
StoredPage read_page(const std::filesystem::path& folder, ArchiveLocation location);
// Empty if the page has none. Throws as those do.
std::string read_screenshot(const std::filesystem::path& folder, ArchiveLocation location);

// Takes the content coding off the body. Returns whether that is then the whole page.
bool decode_page(StoredPage&, std::size_t longest = highest_max_body);

}  // namespace seine
