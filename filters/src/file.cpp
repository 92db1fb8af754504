#include "file.hpp"

#include <algorithm>
#include <cstring>

#include "format.hpp"

namespace seine::detail {
namespace {

// Gathers the words of the tables into chunks, and writes each with its checksum.
class ChunkWriter {
 public:
  ChunkWriter(Replacement& file, std::uint64_t offset) : file_(file), offset_(offset) {}

  // Returns how many cells are in use in the copy, which other threads may have made differ from the table.
  std::uint64_t copy(const Table& table) {
    std::uint64_t in_use = 0;
    for (std::span<const Word> left(table.words, table.spec.bytes / 8); !left.empty();) {
      const auto piece = std::span(chunk_).subspan(filled_, std::min(left.size(), chunk_.size() - filled_));
      // Relaxed is enough to see every insert that happened before the call.
      for (std::size_t i = 0; i < piece.size(); ++i) piece[i] = left[i].load(std::memory_order_relaxed);
      in_use += table.count_in_use(piece);
      left = left.subspan(piece.size());
      filled_ += piece.size();
      if (filled_ == chunk_.size()) write_chunk();
    }
    return in_use;
  }

  void finish() {
    if (filled_ > 0) write_chunk();
    file_.write(offset_, checksums_.data(), 8 * checksums_.size());
  }

 private:
  void write_chunk() {
    const auto bytes = std::as_bytes(std::span(chunk_).first(filled_));
    checksums_.push_back(chunk_checksum(bytes, checksums_.size()));
    file_.write(offset_, bytes.data(), bytes.size());
    offset_ += bytes.size();
    filled_ = 0;
  }

  Replacement& file_;
  std::uint64_t offset_;
  std::vector<std::uint64_t> chunk_ = std::vector<std::uint64_t>(chunk_bytes / 8);
  std::size_t filled_ = 0;
  std::vector<std::uint64_t> checksums_;
};

// Reads the tables as one run of bytes, checking each chunk.
class ChunkReader {
 public:
  ChunkReader(const OsFile& file, const FileLayout& layout)
      : file_(file), layout_(layout), checksums_(layout.chunks()) {
    file.read(layout.checksums_offset(), checksums_.data(), 8 * checksums_.size());
  }

  void read(std::span<std::byte> into) {
    while (!into.empty()) {
      if (unread_.empty()) read_chunk();
      const std::size_t count = std::min(into.size(), unread_.size());
      std::memcpy(into.data(), unread_.data(), count);
      into = into.subspan(count);
      unread_ = unread_.subspan(count);
    }
  }

 private:
  void read_chunk() {
    const std::uint64_t start = next_ * chunk_bytes;
    unread_ = std::span(chunk_).first(std::min(chunk_bytes, layout_.tables_bytes() - start));
    file_.read(layout_.tables_offset() + start, unread_.data(), unread_.size());
    if (chunk_checksum(unread_, next_) != checksums_[next_]) refuse_chunk(file_.path(), layout_, next_);
    ++next_;
  }

  const OsFile& file_;
  const FileLayout& layout_;
  std::vector<std::uint64_t> checksums_;
  std::vector<std::byte> chunk_ = std::vector<std::byte>(chunk_bytes);
  std::span<std::byte> unread_;
  std::uint64_t next_ = 0;
};

FileLayout write_tables(const Core& core, Replacement& file) {
  const auto hold = core.hold_for_copy();
  FileLayout layout;
  layout.records.resize(core.table_count());
  ChunkWriter writer(file, layout.tables_offset());
  for (std::size_t i = 0; i < layout.records.size(); ++i) {
    const Table& table = core.table(i);
    const std::uint64_t in_use = writer.copy(table);
    // Read after the copy: a count that is too high makes the loaded filter grow early, which is safe.
    const std::uint64_t keys = table.stats().keys;
    layout.records[i] = {table.spec.bytes, table.spec.capacity, keys,
                         in_use,           table.spec.width,    table.spec.last ? 1U : 0U};
  }
  writer.finish();
  return layout;
}

}  // namespace

void save_file(const Core& core, const std::filesystem::path& path) {
  core.verify();
  Replacement file(path);
  FileLayout layout = write_tables(core, file);
  FileHeader& header = layout.header;
  header.kind = static_cast<std::uint32_t>(core.kind);
  header.capacity = core.options.capacity;
  header.error_rate = core.options.error_rate;
  header.seed = core.options.seed;
  header.memory_limit = core.options.memory_limit;
  header.tables = layout.records.size();
  layout.records.front().key_form = static_cast<std::uint64_t>(core.options.key_form);
  header.checksum = layout.header_checksum();
  file.write(0, &header, sizeof header);
  file.write(sizeof header, layout.records.data(), layout.records.size() * sizeof(TableRecord));
  file.commit();
}

std::unique_ptr<Core> load_file(const std::filesystem::path& path, std::optional<FilterKind> wanted) {
  const OsFile file(path);
  const FileLayout layout = read_layout(file);
  if (wanted && layout.kind() != *wanted) {
    throw BadFilterFile(path.string() + " holds a " + std::string(name_of(layout.kind())) +
                        " filter, not a " + std::string(name_of(*wanted)) + " one");
  }
  ChunkReader reader(file, layout);
  Tables tables;
  for (const TableRecord& record : layout.records) {
    auto& table = *tables.emplace_back(std::make_unique<Table>(layout.kind(), record.spec()));
    reader.read({table.memory.data(), record.bytes});
    record.restore_counts(table);
  }
  return make_core(layout.kind(), layout.options(), std::move(tables));
}

}  // namespace seine::detail
