#pragma once

#include <ostream>

#include "app/crawl/stored_crawl.hpp"
#include "app/export/table_writer.hpp"

namespace seine {

// Writes the result of each row of the seed lists, in their order, and then each seed that came in another
// way.
void export_seeds(const StoredCrawl&, TableWriter::Format, std::ostream&);

}  // namespace seine
