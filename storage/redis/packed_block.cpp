#include "storage/redis/packed_block.hpp"

#include <zstd.h>

#include <memory>
#include <stdexcept>
#include <utility>

#include "storage/codec.hpp"

namespace seine {
namespace {

constexpr std::size_t field_bytes = sizeof(Key);

// What follows a member's bound and a zero byte.
struct StoredBlock {
  std::string tags;                    // the last two bytes of each key, by which a script rules most out
  std::vector<std::uint32_t> lengths;  // of each value, doubled, plus one if its key is in `keys`
  std::string keys;
  std::string values;  // one zstd frame

  void fields(auto& io) { io(tags, lengths, keys, values); }
};

using RecordView = std::pair<std::string_view, std::string_view>;

std::string member_of(std::string_view bound, std::span<const RecordView> records,
                      const KeyOfRecord& key_of) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                  ZSTD_freeCCtx);
  StoredBlock block;
  std::string text;
  for (const auto& [field, value] : records) {
    const std::optional<Key> derived = key_of ? key_of(value) : std::nullopt;
    const bool needs_key = !derived || derived->bytes() != field;
    if (needs_key) block.keys += field;
    block.tags += field.substr(field_bytes - 2);
    block.lengths.push_back(static_cast<std::uint32_t>(2 * value.size() + (needs_key ? 1 : 0)));
    text += value;
  }
  block.values.resize(ZSTD_compressBound(text.size()));
  if (!context) throw std::bad_alloc();
  const std::size_t size =
      ZSTD_compressCCtx(context.get(), block.values.data(), block.values.size(), text.data(), text.size(), 1);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();  // there is room for any input
  block.values.resize(size);
  return std::string(bound) + '\0' + encode(block);
}

void require_sound(bool is_sound) {
  if (!is_sound) throw std::runtime_error("the crawl's records in Redis are damaged");
}

}  // namespace

PackedBlock::PackedBlock(const KeyOfRecord& key_of) : key_of_(key_of), bound_(field_bytes, '\xFF') {}

PackedBlock::PackedBlock(std::string_view member, const KeyOfRecord& key_of)
    : key_of_(key_of), bound_(bound_of(member)) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  const auto block = decode<StoredBlock>(member.substr(field_bytes + 1));
  std::size_t size = 0;
  for (const std::size_t length : block.lengths)
    values_.emplace_back(std::exchange(size, size + length / 2), length / 2);
  require_sound(ZSTD_getFrameContentSize(block.values.data(), block.values.size()) == size);
  text_.resize(size);
  require_sound(ZSTD_decompressDCtx(context.get(), text_.data(), size, block.values.data(),
                                    block.values.size()) == size);

  std::string_view keys = block.keys;
  for (std::size_t i = 0; i < values_.size(); ++i) {
    if (block.lengths[i] % 2 == 1) {
      require_sound(keys.size() >= field_bytes);
      fields_ += keys.substr(0, field_bytes);
      keys.remove_prefix(field_bytes);
    } else {
      const std::optional<Key> derived = key_of ? key_of(value(i)) : std::nullopt;
      require_sound(derived.has_value());
      fields_ += derived.value_or(Key()).bytes();
    }
  }
}

std::string_view PackedBlock::bound_of(std::string_view member) {
  require_sound(member.size() > field_bytes);
  return member.substr(0, field_bytes);
}

std::string_view PackedBlock::field(std::size_t index) const {
  return std::string_view(fields_).substr(index * field_bytes, field_bytes);
}

std::string_view PackedBlock::value(std::size_t index) const {
  return std::string_view(text_).substr(values_[index].first, values_[index].second);
}

std::optional<std::string> PackedBlock::find(std::string_view wanted) const {
  for (std::size_t i = 0; i < size(); ++i) {
    if (field(i) == wanted) return std::string(value(i));
  }
  return {};
}

std::vector<std::string> PackedBlock::with(std::span<const PackedRecord> changes) const {
  std::vector<RecordView> records;
  std::size_t next = 0;
  for (const PackedRecord& change : changes) {
    for (; next < size() && field(next) <= change.field; ++next) {
      if (field(next) != change.field) records.emplace_back(field(next), value(next));
    }
    if (change.value != erased_record) records.emplace_back(change.field, change.value);
  }
  for (; next < size(); ++next) records.emplace_back(field(next), value(next));

  // Pieces of equal size, of which the last keeps the bound.
  std::vector<std::string> members;
  std::span<const RecordView> rest = records;
  for (std::size_t pieces = (rest.size() + most_records - 1) / most_records; pieces > 1; --pieces) {
    const auto piece = rest.first(rest.size() / pieces);
    members.push_back(member_of(piece.back().first, piece, key_of_));
    rest = rest.subspan(piece.size());
  }
  members.push_back(member_of(bound_, rest, key_of_));
  return members;
}

}  // namespace seine
