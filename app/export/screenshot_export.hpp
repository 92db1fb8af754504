#pragma once

#include "app/export/export.hpp"
#include "app/export/table_writer.hpp"

namespace seine {

// Saves the picture of each page that has one, and writes a row that names its file.
void export_screenshots(const StoredCrawl&, const ExportCall&, TableWriter::Format, std::ostream&);

}  // namespace seine
