#include "format.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

#include "checks.hpp"
#include "growth.hpp"
#include "shard.hpp"

namespace seine::detail {
namespace {

[[noreturn]] void refuse(const std::filesystem::path& path, const std::string& fault) {
  throw BadFilterFile(path.string() + " " + fault);
}

[[noreturn]] void refuse_as_cut(const OsFile& file, const std::string& of) {
  refuse(file.path(), "is cut short: it has " + counted(file.size(), "byte") + of);
}

bool is_possible(const TableRecord& record, FilterKind kind, bool newest) {
  if (record.bytes == 0 || record.bytes > max_table_bytes || record.last > 1) return false;
  if (record.in_use > 8 * record.bytes || record.keys > INT64_MAX / max_layers) return false;
  if (record.capacity > INT64_MAX / max_layers) return false;
  if (kind == FilterKind::scalable_bloom ? record.last == 1 && !newest : record.last == 0) return false;
  if (kind == FilterKind::static_filter) {
    return record.width <= 64 && record.buckets >= 1 && record.buckets <= max_buckets &&
           record.keys <= max_shard_keys && record.in_use == record.keys &&
           record.bytes == 8 * ShardLayout({record.buckets, record.width}, record.keys).end;
  }
  if (kind == FilterKind::cuckoo) {
    return record.width >= 8 && record.width <= 64 &&
           record.bytes % CuckooShape{2, record.width}.bytes() == 0;
  }
  return record.width >= 1 && record.width <= BlockedShape::max_parts &&
         record.bytes % (64 * record.width) == 0;
}

// A file with a right checksum may still have been written by a faulty program.
bool is_possible(const FileLayout& layout) {
  const FileHeader& header = layout.header;
  if (header.kind < 1 || header.kind > static_cast<std::uint32_t>(FilterKind::static_filter)) return false;
  if (header.capacity == 0 || !(header.error_rate >= min_error_rate && header.error_rate < 1)) return false;
  if (layout.kind() != FilterKind::static_filter &&
      header.tables > (layout.kind() == FilterKind::scalable_bloom ? max_layers : 1))
    return false;
  if (layout.records.front().key_form > static_cast<std::uint64_t>(KeyForm::canonical)) return false;
  std::vector<TableSpec> specs;
  for (const TableRecord& record : layout.records) {
    if (!is_possible(record, layout.kind(), &record == &layout.records.back())) return false;
    specs.push_back(record.spec());
  }
  // A filter that says it can grow must be able to.
  return specs.back().last || plan_layer(layout.options(), specs).has_value();
}

}  // namespace

std::uint64_t FileLayout::tables_bytes() const {
  std::uint64_t bytes = 0;
  for (const TableRecord& record : records) bytes += record.bytes;
  return bytes;
}

std::uint64_t FileLayout::header_checksum() const {
  const std::uint64_t of_header = XXH3_64bits(&header, offsetof(FileHeader, checksum));
  return XXH3_64bits_withSeed(records.data(), records.size() * sizeof(TableRecord), of_header);
}

FileLayout read_layout(const OsFile& file) {
  const std::uint64_t size = file.size();
  if (size == 0) refuse(file.path(), "is empty, and so not a seine filter file");
  FileLayout layout;
  FileHeader& header = layout.header;
  // A shorter file leaves the rest of the header as a good one starts, and is refused as cut.
  file.read(0, &header, std::min<std::uint64_t>(size, sizeof header));
  if (header.magic != file_magic) refuse(file.path(), "is not a seine filter file");
  if (header.version > file_version) {
    refuse(file.path(), "needs a newer seine: its format is version " + std::to_string(header.version) +
                            ", and this one reads up to version " + std::to_string(file_version));
  }
  if (size < sizeof header) refuse_as_cut(file, ", less than a header");
  if (header.version == 0 || header.tables == 0 || header.tables > max_shards) {
    refuse(file.path(), "is damaged: its header describes no possible filter");
  }

  layout.records.resize(header.tables);
  if (size < layout.tables_offset()) refuse_as_cut(file, ", less than its header");
  file.read(sizeof header, layout.records.data(), layout.records.size() * sizeof(TableRecord));
  if (header.checksum != layout.header_checksum()) {
    refuse(file.path(), "is damaged: its header does not match its checksum");
  }
  if (!is_possible(layout)) refuse(file.path(), "is damaged: its header describes no possible filter");
  if (size < layout.file_bytes()) refuse_as_cut(file, " of " + std::to_string(layout.file_bytes()));
  if (size > layout.file_bytes()) {
    refuse(file.path(), "is damaged: it has " + std::to_string(size) + " bytes, and should have " +
                            std::to_string(layout.file_bytes()));
  }
  return layout;
}

std::uint64_t chunk_checksum(std::span<const std::byte> chunk, std::uint64_t index) {
  return XXH3_64bits_withSeed(chunk.data(), chunk.size(), index);
}

void refuse_chunk(const std::filesystem::path& path, const FileLayout& layout, std::uint64_t index) {
  refuse(path, "is damaged: the data from byte " +
                   std::to_string(layout.tables_offset() + index * chunk_bytes) +
                   " on does not match its checksum");
}

}  // namespace seine::detail
