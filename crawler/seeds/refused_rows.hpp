#pragma once

#include <string>

#include "storage/crawl_folder.hpp"

namespace seine {

// A line for each of the first few rows of the crawl's seed lists that were refused, and one for the rest.
std::string refused_rows_text(const CrawlFolder&);

}  // namespace seine
