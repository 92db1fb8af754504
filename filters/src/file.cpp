#include "file.hpp"

#include <algorithm>
#include <cstring>

namespace seine::detail {
namespace {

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

}  // namespace

FileWriter::FileWriter(const std::filesystem::path& path, const FilterOptions& options)
    : file_(path),
      key_form_(options.key_form),
      layout_{{.capacity = options.capacity,
               .error_rate = options.error_rate,
               .seed = options.seed,
               .memory_limit = options.memory_limit},
              {}} {}

void FileWriter::add(const Table& table, std::size_t count) {
  const bool is_static = table.kind == FilterKind::static_filter;
  // The earliest version that has the kind, so that as many releases as possible can read the file.
  layout_.header.version = is_static ? 2 : 1;
  layout_.header.kind = static_cast<std::uint32_t>(table.kind);
  layout_.header.tables = count;
  // Counted in the copy, which other threads may have made differ from the table.
  std::uint64_t in_use = is_static ? table.cells_in_use() : 0;
  for (std::span<const Word> left(table.words, table.spec.bytes / 8); !left.empty();) {
    const auto piece = std::span(chunk_).subspan(filled_, std::min(left.size(), chunk_.size() - filled_));
    // Relaxed is enough to see every insert that happened before the call.
    for (std::size_t i = 0; i < piece.size(); ++i) piece[i] = left[i].load(std::memory_order_relaxed);
    if (!is_static) in_use += table.count_in_use(piece);
    left = left.subspan(piece.size());
    filled_ += piece.size();
    if (filled_ == chunk_.size()) write_chunk();
  }
  // Read after the copy: a count that is too high makes the loaded filter grow early, which is safe.
  const std::uint64_t keys = is_static ? in_use : table.stats().keys;
  layout_.records.push_back({table.spec.bytes, table.spec.capacity, keys, in_use, table.spec.width,
                             table.spec.last ? 1U : 0U, 0, table.spec.buckets});
}

void FileWriter::write_chunk() {
  const auto bytes = std::as_bytes(std::span(chunk_).first(filled_));
  file_.write(layout_.tables_offset() + checksums_.size() * chunk_bytes, bytes.data(), bytes.size());
  checksums_.push_back(chunk_checksum(bytes, checksums_.size()));
  if (checksums_.size() % 64 == 0) file_.start_writeback();
  filled_ = 0;
}

void FileWriter::commit(std::uint64_t mark) {
  if (filled_ > 0) write_chunk();
  file_.write(layout_.checksums_offset(), checksums_.data(), 8 * checksums_.size());
  layout_.records.front().key_form = static_cast<std::uint64_t>(key_form_);
  layout_.records.front().mark = mark;
  layout_.header.checksum = layout_.header_checksum();
  file_.write(0, &layout_.header, sizeof layout_.header);
  file_.write(sizeof layout_.header, layout_.records.data(), layout_.records.size() * sizeof(TableRecord));
  file_.commit();
}

LoadedFile read_file(const std::filesystem::path& path, std::optional<FilterKind> wanted) {
  const OsFile file(path);
  LoadedFile loaded{read_layout(file), {}};
  const FilterKind kind = loaded.layout.kind();
  if (wanted ? kind != *wanted : kind == FilterKind::static_filter) {
    throw BadFilterFile(path.string() + " holds a " + std::string(name_of(kind)) + " filter, " +
                        (wanted ? "not a " + std::string(name_of(*wanted)) + " one" : "which takes no keys"));
  }
  ChunkReader reader(file, loaded.layout);
  for (const TableRecord& record : loaded.layout.records) {
    auto& table = *loaded.tables.emplace_back(std::make_unique<Table>(kind, record.spec()));
    reader.read({table.memory.data(), record.bytes});
    record.restore_counts(table);
  }
  return loaded;
}

std::unique_ptr<Core> load_file(const std::filesystem::path& path, std::optional<FilterKind> wanted) {
  LoadedFile loaded = read_file(path, wanted);
  return make_core(loaded.layout.kind(), loaded.layout.options(), std::move(loaded.tables));
}

}  // namespace seine::detail
