#pragma once

#include "app/export/export.hpp"
#include "app/export/table_writer.hpp"

namespace seine {

// The main content of each chosen HTML page: as JSON Lines, or as files of Markdown and a table of them.
void export_text(const StoredCrawl&, const ExportCall&, TableWriter::Format, std::ostream&);

}  // namespace seine
