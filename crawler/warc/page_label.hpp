#pragma once

#include <filesystem>
#include <string>

#include "crawler/warc/exchange.hpp"

namespace seine {

// What a table shows of a stored response.
struct PageLabel {
  std::string title;   // of an HTML page
  std::string digest;  // the record's WARC-Payload-Digest
};

// It reads only the start of most pages. Both are empty if the record is missing or damaged.
PageLabel read_label(const std::filesystem::path& folder, ArchiveLocation);

}  // namespace seine
