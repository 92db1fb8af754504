// Where a server keeps the crawls of its URLFrontier clients: each in a crawl folder of its own.
#pragma once

#include <string>
#include <vector>

#include "storage/crawl_folder.hpp"

namespace seine {

// Its name is the id, with every byte escaped that could mean something in a path. Throws
// std::invalid_argument for an id that is empty or longer than 80 bytes.
CrawlFolder client_crawl_folder(const CrawlFolder& server, std::string_view id);

// Sorted.
std::vector<std::string> client_crawl_ids(const CrawlFolder& server);

}  // namespace seine
