// The bytes of a filter file: a header, a record for each table, the tables, and a checksum for each chunk
// of them. docs/internals/filters.md is the specification.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "os_file.hpp"
#include "table.hpp"

namespace seine::detail {

static_assert(std::endian::native == std::endian::little, "files hold the words as they lie in memory");

inline constexpr std::array<char, 8> file_magic{'\x89', 'S', 'E', 'I', 'N', 'E', '\r', '\n'};
inline constexpr std::uint32_t file_version = 2;
inline constexpr std::uint64_t chunk_bytes = std::uint64_t{64} << 10;

struct FileHeader {
  std::array<char, 8> magic = file_magic;
  std::uint32_t version = file_version;
  std::uint32_t kind = 0;
  std::uint64_t capacity = 0;
  double error_rate = 0;
  std::uint64_t seed = 0;
  std::uint64_t memory_limit = 0;
  std::uint64_t tables = 0;
  std::uint64_t checksum = 0;
};

struct TableRecord {
  std::uint64_t bytes = 0;
  std::uint64_t capacity = 0;
  std::uint64_t keys = 0;
  std::uint64_t in_use = 0;
  std::uint32_t width = 0;
  std::uint32_t last = 0;
  std::uint64_t key_form = 0;  // in the first record alone
  std::uint64_t buckets = 0;
  std::uint64_t mark = 0;  // in the first record alone

  TableSpec spec() const { return {bytes, capacity, width, last != 0, buckets}; }
  void restore_counts(Table& table) const {
    table.keys = static_cast<std::int64_t>(keys);
    table.reserved = keys;
    table.in_use = static_cast<std::int64_t>(in_use);
  }
};

static_assert(sizeof(FileHeader) == 64 && sizeof(TableRecord) == 64, "blocks must stay aligned when mapped");

struct FileLayout {
  FileHeader header;
  std::vector<TableRecord> records;

  FilterKind kind() const { return static_cast<FilterKind>(header.kind); }
  FilterOptions options() const {
    return {header.capacity, header.error_rate, header.seed, header.memory_limit,
            static_cast<KeyForm>(records.front().key_form)};
  }
  std::uint64_t tables_offset() const { return sizeof header + header.tables * sizeof(TableRecord); }
  std::uint64_t tables_bytes() const;
  std::uint64_t checksums_offset() const { return tables_offset() + tables_bytes(); }
  std::uint64_t chunks() const { return (tables_bytes() + chunk_bytes - 1) / chunk_bytes; }
  std::uint64_t file_bytes() const { return checksums_offset() + 8 * chunks(); }
  std::uint64_t header_checksum() const;
};

// Reads the header and the records, and checks them against each other and against the file's length.
FileLayout read_layout(const OsFile& file);

// The tables are cut into chunks as one run of bytes, so a chunk may span two of them.
std::uint64_t chunk_checksum(std::span<const std::byte> chunk, std::uint64_t index);

[[noreturn]] void refuse_chunk(const std::filesystem::path& path, const FileLayout& layout,
                               std::uint64_t index);

}  // namespace seine::detail
