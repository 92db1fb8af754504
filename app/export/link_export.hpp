#pragma once

#include "app/export/export.hpp"
#include "app/export/table_writer.hpp"

namespace seine {

// A row for each link of each chosen document, and for each redirect.
void export_links(const StoredCrawl&, const ExportCall&, TableWriter::Format, std::ostream&);

}  // namespace seine
