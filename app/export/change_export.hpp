#pragma once

#include "app/export/export.hpp"
#include "app/export/table_writer.hpp"

namespace seine {

// Writes a row for each page that is new, changed or gone, in no order. Throws UsageError.
void export_changes(const StoredCrawl&, const ExportCall&, TableWriter::Format, std::ostream&);

}  // namespace seine
