// The files of the named filters' folder. Their names hold only numbers of ours, never a client's bytes.
#pragma once

#include "server/resp/records.hpp"
#include "storage/numbered_files.hpp"

namespace seine::resp {

// In a new folder, writes an empty one and its log first.
// Throws std::runtime_error if it is damaged, lost or newer.
Catalog open_catalog(const std::filesystem::path& folder);
// In one step, and synced.
void write_catalog(const std::filesystem::path& folder, const Catalog&);

std::filesystem::path catalog_file(const std::filesystem::path& folder);
std::filesystem::path snapshot_file(const std::filesystem::path& folder, const FilterRecord&,
                                    std::size_t part);
// Each is numbered by its first batch.
NumberedFiles log_files(const std::filesystem::path& folder);
// Those that the catalog names.
std::set<std::filesystem::path> list_snapshots(const std::filesystem::path& folder, const Catalog&);

// Removes the snapshots that the catalog does not name, and the logs before its start.
void remove_unneeded(const std::filesystem::path& folder, const Catalog&);

// Throws std::runtime_error. `fault` follows the name, as in "is missing".
[[noreturn]] void refuse_as_lost(const std::filesystem::path&, std::string_view fault);

}  // namespace seine::resp
