// Filters as files. docs/internals/filters.md gives the format.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "core.hpp"

namespace seine::detail {

void save_file(const Core& core, const std::filesystem::path& path);
std::unique_ptr<Core> load_file(const std::filesystem::path& path, std::optional<FilterKind> wanted);
// The result must not be inserted into.
std::unique_ptr<Core> map_file(const std::filesystem::path& path);

}  // namespace seine::detail
