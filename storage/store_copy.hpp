#pragma once

#include "storage/store.hpp"

namespace seine {

// Writes all that a store has into a new RocksDB store in `folder`, in flat memory. Every value is read, and
// so checked against its checksum. The source must not change meanwhile, as one that was opened for reading
// does not.
void copy_store(const Store& source, const std::filesystem::path& folder);

}  // namespace seine
