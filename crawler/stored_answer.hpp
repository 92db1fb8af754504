// Answers as the archive has them, in the form in which the fetcher gave them.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "crawler/fetch/response.hpp"
#include "crawler/warc/exchange.hpp"

namespace seine {

struct StoredAnswer {
  std::string url;
  Time time;  // of the request, to the second
  ArchiveLocation location;
  Response response;  // without its body
};

// Nothing if the file is missing, or has no answer there. What a page has asked for in the browser is none.
std::optional<StoredAnswer> read_stored_head(const std::filesystem::path& folder, ArchiveLocation);
// With its codings, which it notes in the answer, as it does the DOM of a rendered page. Nothing if it, or
// the original that it repeats, is missing or damaged.
std::optional<std::string> read_stored_body(const std::filesystem::path& folder, StoredAnswer&);

}  // namespace seine
