// The index of a WACZ: the lines of all CDXJ files in one order, compressed a block at a time.
#pragma once

#include <filesystem>
#include <vector>

#include "storage/crawl_folder.hpp"

namespace seine {

// A WARC file, as far as its index covers it. A running crawl's last one grows on.
struct IndexedWarc {
  std::filesystem::path path;
  std::uint64_t length = 0;
};

// Writes index.cdx.gz and index.idx, which says where each block lies, to `folder`.
std::vector<IndexedWarc> write_wacz_index(const CrawlFolder&, const std::filesystem::path& folder);

}  // namespace seine
