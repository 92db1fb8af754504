#pragma once

#include "app/crawl/stored_crawl.hpp"

namespace seine {

// The whole archive as one file in the format WACZ 1.1.1. It appears whole or not at all. Throws UsageError
// if the file exists, or the crawl has no archive.
void export_wacz(const StoredCrawl&, const std::filesystem::path& file, std::ostream& out);

}  // namespace seine
