// A filter that answers from a mapped file, and checks each chunk before the first answer that rests on it.
#include <algorithm>
#include <cstring>

#include "file.hpp"
#include "format.hpp"

namespace seine::detail {
namespace {

class MappedCore final : public TableCore {
 public:
  MappedCore(const OsFile& file, const FileLayout& layout)
      : TableCore(layout.kind(), layout.options()),
        path_(file.path()),
        layout_(layout),
        memory_(file.map()),
        tables_(memory_.data() + layout.tables_offset(), layout.tables_bytes()),
        checked_(layout.chunks()),
        unchecked_(layout.chunks()) {
    Tables tables;
    std::byte* start = tables_.data();
    for (const TableRecord& record : layout.records) {
      record.restore_counts(*tables.emplace_back(std::make_unique<Table>(kind, record.spec(), start)));
      start += record.bytes;
    }
    filter_ = make_core(kind, options, std::move(tables));
  }

  bool insert(Hash128 /*key*/) override { throw std::logic_error("a mapped filter is read-only"); }

  bool contains(Hash128 key) const override {
    check_places({&key, 1});
    return filter_->contains(key);
  }

  void contains_many(std::span<const Hash128> keys, bool* results) const override {
    check_places(keys);
    filter_->contains_many(keys, results);
  }

  std::vector<LayerStats> layer_stats() const override { return filter_->layer_stats(); }
  double error_rate() const override { return filter_->error_rate(); }

  std::size_t table_count() const override { return filter_->table_count(); }
  const Table& table(std::size_t index) const override { return filter_->table(index); }
  void for_each_place(Hash128 key, const std::function<void(const Word*)>& visit) const override {
    filter_->for_each_place(key, visit);
  }

  void verify() const override {
    for (std::uint64_t index = 0; index < checked_.size(); ++index) check_chunk(index);
  }

 private:
  // No block or bucket spans two chunks: their sizes are powers of two, and they are aligned.
  void check_places(std::span<const Hash128> keys) const {
    if (unchecked_.load(std::memory_order_relaxed) == 0) return;
    const std::function<void(const Word*)> check = [this](const Word* place) {
      check_chunk(static_cast<std::uint64_t>(reinterpret_cast<const std::byte*>(place) - tables_.data()) /
                  chunk_bytes);
    };
    for (const Hash128 key : keys) filter_->for_each_place(key, check);
  }

  // The flags are relaxed, since the bytes that they speak of never change. Two threads may check one chunk.
  void check_chunk(std::uint64_t index) const {
    if (checked_[index].load(std::memory_order_relaxed)) return;
    const auto rest = tables_.subspan(index * chunk_bytes);
    std::uint64_t expected = 0;
    std::memcpy(&expected, tables_.data() + tables_.size() + 8 * index, 8);
    if (chunk_checksum(rest.first(std::min<std::size_t>(chunk_bytes, rest.size())), index) != expected) {
      refuse_chunk(path_, layout_, index);
    }
    if (!checked_[index].exchange(true, std::memory_order_relaxed)) {
      unchecked_.fetch_sub(1, std::memory_order_relaxed);
    }
  }

  const std::filesystem::path path_;
  const FileLayout layout_;
  const Memory memory_;
  const std::span<std::byte> tables_;
  mutable std::vector<std::atomic<bool>> checked_;
  mutable std::atomic<std::uint64_t> unchecked_;
  std::unique_ptr<TableCore> filter_;
};

}  // namespace

std::unique_ptr<Core> map_file(const std::filesystem::path& path) {
  const OsFile file(path);
  return std::make_unique<MappedCore>(file, read_layout(file));
}

}  // namespace seine::detail
