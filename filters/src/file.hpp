// Filters as files. docs/internals/filters.md gives the format.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "core.hpp"
#include "format.hpp"

namespace seine::detail {

// Gathers the words of the tables into chunks, and writes each with its checksum.
class FileWriter {
 public:
  FileWriter(const std::filesystem::path& path, const FilterOptions& options);

  // Adds one of `count` tables. Other threads may be inserting into it.
  void add(const Table& table, std::size_t count);
  // `mark` is that of the fingerprints from which a frozen layer was made.
  void commit(std::uint64_t mark = 0);

 private:
  void write_chunk();

  Replacement file_;
  const KeyForm key_form_;
  FileLayout layout_;
  std::vector<std::uint64_t> chunk_ = std::vector<std::uint64_t>(chunk_bytes / 8);
  std::size_t filled_ = 0;
  std::vector<std::uint64_t> checksums_;
};

struct LoadedFile {
  FileLayout layout;
  Tables tables;
};

// Without `wanted`, any kind will do that takes keys.
LoadedFile read_file(const std::filesystem::path& path, std::optional<FilterKind> wanted);
std::unique_ptr<Core> load_file(const std::filesystem::path& path, std::optional<FilterKind> wanted);
// The result must not be inserted into.
std::unique_ptr<Core> map_file(const std::filesystem::path& path);

}  // namespace seine::detail
