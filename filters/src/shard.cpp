#include "shard.hpp"

#include "checks.hpp"
#include "radix.hpp"
#include "vector_path.hpp"

namespace seine::detail {
namespace {

// The keys share the first `settled` bits of their positions.
void sort_by_position(std::span<ShardKey> keys, unsigned settled, std::vector<ShardKey>& scratch) {
  constexpr std::size_t most_in_cache = 1 << 15;
  if (settled == 64 || keys.size() < 2) return;
  if (keys.size() > most_in_cache) {
    const auto starts = partition_by(keys, 256, [&](ShardKey key) { return key.position << settled >> 56; });
    for (std::size_t part = 0; part < 256; ++part)
      sort_by_position(keys.subspan(starts[part], starts[part + 1] - starts[part]), settled + 8, scratch);
    return;
  }
  // Positions are spread evenly, so counting puts nearly every key within a step of its place.
  std::vector<std::uint16_t> next(4 * keys.size() + 1);
  const auto cell_of = [&](ShardKey key) { return scale(key.position << settled, 4 * keys.size()); };
  for (const ShardKey key : keys) ++next[cell_of(key) + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  scratch.resize(std::max(scratch.size(), keys.size()));
  for (const ShardKey key : keys) scratch[next[cell_of(key)]++] = key;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    std::size_t place = i;
    for (; place > 0 && keys[place - 1].position > scratch[i].position; --place)
      keys[place] = keys[place - 1];
    keys[place] = scratch[i];
  }
}

// Turns each key's position into its bucket and its bits into its remainder, in order and without repeats.
std::span<ShardKey> to_entries(std::span<ShardKey> keys, const StaticShape& shape) {
  std::vector<ShardKey> scratch;
  sort_by_position(keys, 0, scratch);
  const std::uint64_t mask = lowest_bits(shape.remainder_bits);
  std::size_t kept = 0;
  // A bit for each remainder in the present bucket, by its lowest six. It spares nearly every search.
  std::uint64_t summary = 0;
  std::uint64_t bucket = 0;
  for (ShardKey key : keys) {
    key.position = scale(key.position, shape.buckets);
    key.bits &= mask;
    summary &= std::exchange(bucket, key.position) == key.position ? UINT64_MAX : 0;
    bool repeats = false;
    if ((summary >> key.bits % 64 & 1) != 0) {
      for (std::size_t i = kept; !repeats && i-- > 0 && keys[i].position == bucket;)
        repeats = keys[i].bits == key.bits;
    }
    summary |= std::uint64_t{1} << key.bits % 64;
    keys[kept] = key;
    kept += repeats ? 0 : 1;
  }
  return keys.first(kept);
}

// Writes one of a table's arrays from its start.
class BitWriter {
 public:
  explicit BitWriter(std::uint64_t* words) : next_(words) {}

  // `bits` has none above `count`, which is at most 64.
  void put(std::uint64_t bits, unsigned count) {
    *next_ = pending_ |= bits << filled_;
    const bool is_full = filled_ + count >= 64;
    pending_ = is_full ? bits >> 1 >> (63 - filled_) : pending_;
    next_ += is_full ? 1 : 0;
    filled_ = (filled_ + count) % 64;
  }

  void copy(const std::uint64_t* from, std::uint64_t first, std::uint64_t end) {
    for (; end - first >= 64; first += 64) put(bits_at(from, first), 64);
    const auto rest = static_cast<unsigned>(end - first);
    put(bits_at(from, first) & ((std::uint64_t{1} << rest) - 1), rest);
  }

  void finish() { *next_ = pending_; }

 private:
  std::uint64_t* next_;
  std::uint64_t pending_ = 0;
  unsigned filled_ = 0;
};

struct NewShard {
  NewShard(const StaticShape& shape, std::uint64_t capacity, std::uint64_t entries) {
    if (entries > max_shard_keys) throw OutOfMemory("a static filter cannot hold so many keys");
    const ShardLayout layout(shape, entries);
    table = std::make_unique<Table>(
        FilterKind::static_filter,
        TableSpec{8 * layout.end, capacity, shape.remainder_bits, true, shape.buckets});
    table->memory.populate();
    table->add_to_counts(static_cast<std::int64_t>(entries), static_cast<std::int64_t>(entries));
    index = reinterpret_cast<std::uint64_t*>(table->memory.data());
    unary = index + layout.unary;
    remainders = index + layout.remainders;
  }

  // Counts the new entries before each block, and adds those of `old` if there is one.
  void write_index(std::span<const ShardKey> entries, const Shard* old) const {
    const std::uint64_t blocks = (table->spec.buckets + buckets_per_block - 1) / buckets_per_block;
    std::vector<std::uint32_t> ends(blocks);
    for (std::size_t i = 0; i < entries.size(); ++i)
      ends[entries[i].position / buckets_per_block] = static_cast<std::uint32_t>(i + 1);
    std::uint64_t before = 0;
    for (std::uint64_t block = 0; block < blocks; ++block) {
      index[block / 2] |= (before + (old != nullptr ? old->entries_before(block) : 0)) << 32 * (block % 2);
      before = std::max<std::uint64_t>(before, ends[block]);
    }
  }

  std::unique_ptr<Table> table;
  std::uint64_t* index;
  std::uint64_t* unary;
  std::uint64_t* remainders;
};

}  // namespace

std::unique_ptr<Table> build_shard(const StaticShape& shape, std::uint64_t capacity,
                                   std::span<ShardKey> keys) {
  const std::span<const ShardKey> entries = to_entries(keys, shape);
  NewShard shard(shape, capacity, entries.size());
  shard.write_index(entries, nullptr);
  BitWriter remainders(shard.remainders);
  for (std::size_t rank = 0; rank < entries.size(); ++rank) {
    const std::uint64_t at = entries[rank].position + rank + 1;
    shard.unary[at / 64] |= std::uint64_t{1} << at % 64;
    remainders.put(entries[rank].bits, shape.remainder_bits);
  }
  remainders.finish();
  return std::move(shard.table);
}

std::unique_ptr<Table> merge_shard(const Table& old_table, std::span<ShardKey> keys) {
  const Shard old(old_table);
  const unsigned width = old.shape.remainder_bits;
  std::span<ShardKey> entries = to_entries(keys, old.shape);
  std::vector<std::uint32_t> ranks(entries.size());
  entries = entries.first(vector_paths().back().keep_absent(old, entries, ranks.data()));

  NewShard shard(old.shape, old_table.spec.capacity, old.entries + entries.size());
  shard.write_index(entries, &old);
  BitWriter unary(shard.unary);
  BitWriter remainders(shard.remainders);
  std::uint64_t copied_bits = 0;
  std::uint64_t copied_entries = 0;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    // Ranks fall only in a table that a faulty program wrote.
    const std::uint64_t rank = std::max<std::uint64_t>(ranks[i], copied_entries);
    const std::uint64_t at = entries[i].position + rank + 1;
    unary.copy(old.unary, std::exchange(copied_bits, at), at);
    unary.put(1, 1);
    remainders.copy(old.remainders, std::exchange(copied_entries, rank) * width, rank * width);
    remainders.put(entries[i].bits, width);
  }
  unary.copy(old.unary, copied_bits, old.shape.buckets + old.entries);
  unary.finish();
  remainders.copy(old.remainders, copied_entries * width, old.entries * width);
  remainders.finish();
  return std::move(shard.table);
}

}  // namespace seine::detail
