#include <seine/static_filter.hpp>

#include "checks.hpp"
#include "file.hpp"
#include "format.hpp"
#include "radix.hpp"
#include "vector_path.hpp"

namespace seine {
namespace detail {
namespace {

class StaticCore final : public TableCore {
 public:
  StaticCore(const FilterOptions& with_options, Tables tables)
      : TableCore(FilterKind::static_filter, with_options), shards(std::move(tables)) {}

  bool insert(Hash128 /*key*/) override { throw std::logic_error("a static filter is read-only"); }
  bool contains(Hash128 key) const override {
    bool result = false;
    contains_many({&key, 1}, &result);
    return result;
  }
  void contains_many(std::span<const Hash128> keys, bool* results) const override {
    path_.in_shards(shards, keys, results);
  }

  std::vector<LayerStats> layer_stats() const override { return {shards.stats()}; }
  double error_rate() const override { return shards.stats().error_rate; }

  std::size_t table_count() const override { return shards.count(); }
  const Table& table(std::size_t index) const override { return shards[index]; }
  // Where a lookup reads depends on what it has read before, so this names the whole shard.
  void for_each_place(Hash128 key, const std::function<void(const Word*)>& visit) const override {
    const Table& shard = shards[ShardKey::shard_of(key, shards.count())];
    for (std::uint64_t at = 0; at < shard.spec.bytes; at += chunk_bytes) visit(shard.words + at / 8);
    visit(shard.words + shard.spec.bytes / 8 - 1);
  }

  // Nothing may look up meanwhile.
  void add(std::span<Hash128> keys) {
    const unsigned count = shards.count();
    const auto starts =
        partition_by(keys, count, [&](Hash128 key) { return ShardKey::shard_of(key, count); });
    std::vector<ShardKey> its_keys;
    for (std::size_t i = 0; i < count; ++i) {
      its_keys.clear();
      for (const Hash128 key : keys.subspan(starts[i], starts[i + 1] - starts[i]))
        its_keys.emplace_back(key, count);
      if (!its_keys.empty()) shards.replace(i, merge_shard(shards[i], its_keys));
    }
  }

  Shards shards;

 private:
  const VectorPath path_ = vector_paths().back();
};

// All shards have one shape, so the rate holds however the keys fall among them.
Tables empty_shards(const FilterOptions& options) {
  const StaticShape whole = static_shape(options.capacity, options.error_rate);
  const std::uint64_t bytes = whole.bytes(options.capacity);
  check_memory_limit(options, bytes);
  // Large enough for huge pages, and small enough that an opened file checks one in a moment.
  constexpr std::uint64_t least_shard_bytes = 8 << 20;
  const std::uint64_t count = std::clamp<std::uint64_t>(bytes / least_shard_bytes, 1, max_shards);
  Tables tables;
  for (std::uint64_t i = 0; i < count; ++i) {
    tables.push_back(build_shard({(whole.buckets + count - 1) / count, whole.remainder_bits},
                                 (options.capacity + count - 1) / count, {}));
  }
  return tables;
}

std::unique_ptr<Core> build_static(const FilterOptions& options, const KeySource& list_keys) {
  auto core = std::make_unique<StaticCore>(options, empty_shards(options));
  // Each batch copies the filter once, and takes a third of its memory.
  const std::size_t batch_size = std::max<std::uint64_t>(options.capacity / 16, 1 << 16);
  std::vector<Hash128> batch;
  batch.reserve(batch_size);
  const auto add_batch = [&] {
    core->add(batch);
    batch.clear();
    if (core->shards.stats().keys <= options.capacity) return;
    throw std::invalid_argument("the list has more than the capacity of " + counted(options.capacity, "key"));
  };
  list_keys([&](std::span<const Hash128> keys) {
    for (const Hash128 key : keys) {
      batch.push_back(key);
      if (batch.size() == batch_size) add_batch();
    }
  });
  add_batch();
  return core;
}

FilterOptions sized_for(std::size_t keys, FilterOptions options) {
  options.capacity = std::max<std::size_t>(keys, 1);
  return options;
}

}  // namespace

std::unique_ptr<TableCore> make_static_core(const FilterOptions& options, Tables tables) {
  if (tables.empty()) throw std::invalid_argument("a static filter must be built from a list of keys");
  return std::make_unique<StaticCore>(options, std::move(tables));
}

}  // namespace detail

StaticFilter::StaticFilter(const FilterOptions& options, const std::function<void(const KeySink&)>& list_keys)
    : ReadOnlyFilter(detail::build_static(options, list_keys)) {}

StaticFilter::StaticFilter(std::span<const Hash128> keys, const FilterOptions& options)
    : StaticFilter(detail::sized_for(keys.size(), options), [&](const KeySink& take) { take(keys); }) {}

StaticFilter::StaticFilter(std::span<const std::string_view> keys, const FilterOptions& options)
    : StaticFilter(detail::sized_for(keys.size(), options), [&](const KeySink& take) {
        for (const std::string_view key : keys) take(std::array{hash_key(key, options.seed)});
      }) {}

StaticFilter StaticFilter::load(const std::filesystem::path& path) {
  return StaticFilter(detail::load_file(path, FilterKind::static_filter));
}

}  // namespace seine
