#include "core.hpp"

#include <algorithm>
#include <array>
#include <seine/cuckoo.hpp>

#include "file.hpp"

namespace seine::detail {
namespace {

template <class Answer>
void with_prefetching(const TableCore& core, std::span<const Hash128> keys, bool* results, Answer answer) {
  constexpr std::size_t ahead = 16;
  const std::function<void(const Word*)> prefetch = [](const Word* place) { prefetch_line(place); };
  std::size_t fetched = 0;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    while (fetched < std::min(i + ahead, keys.size())) core.for_each_place(keys[fetched++], prefetch);
    try {
      results[i] = answer(keys[i]);
    } catch (FilterFull& full) {
      full.taken += i;
      throw;
    }
  }
}

template <class Answer>
void with_hashes(std::span<const std::string_view> keys, std::uint64_t seed, Answer answer) {
  std::array<Hash128, 128> hashes;
  for (std::size_t start = 0; start < keys.size(); start += hashes.size()) {
    const std::size_t count = std::min(hashes.size(), keys.size() - start);
    for (std::size_t i = 0; i < count; ++i) hashes[i] = hash_key(keys[start + i], seed);
    try {
      answer(std::span(hashes.data(), count), start);
    } catch (FilterFull& full) {
      full.taken += start;
      throw;
    }
  }
}

}  // namespace

void TableCore::insert_many(std::span<const Hash128> keys, bool* results) {
  with_prefetching(*this, keys, results, [&](Hash128 key) { return insert(key); });
}

void TableCore::contains_many(std::span<const Hash128> keys, bool* results) const {
  with_prefetching(*this, keys, results, [&](Hash128 key) { return contains(key); });
}

void Core::hash_and_insert(std::span<const std::string_view> keys, bool* results) {
  with_hashes(keys, options.seed, [&](auto hashes, std::size_t at) { insert_many(hashes, results + at); });
}

void Core::hash_and_look_up(std::span<const std::string_view> keys, bool* results) const {
  with_hashes(keys, options.seed, [&](auto hashes, std::size_t at) { contains_many(hashes, results + at); });
}

std::vector<LayerStats> TableCore::layer_stats() const {
  std::vector<LayerStats> layers(table_count());
  for (std::size_t i = 0; i < layers.size(); ++i) layers[i] = table(i).stats();
  return layers;
}

double TableCore::error_rate() const {
  double rate = 0;
  const std::size_t layers = table_count();
  for (std::size_t i = 0; i < layers; ++i) rate = either(rate, table(i).error_rate());
  return rate;
}

void TableCore::save(const std::filesystem::path& path) const {
  verify();
  FileWriter file(path, options);
  {
    const auto hold = hold_for_copy();
    const std::size_t tables = table_count();
    for (std::size_t i = 0; i < tables; ++i) file.add(table(i), tables);
  }
  file.commit();
}

FilterStats sum_of(std::span<const LayerStats> layers) {
  FilterStats whole{.layers = layers.size()};
  double live_bytes = 0;
  for (const LayerStats& layer : layers) {
    whole.keys += layer.keys;
    whole.bytes += layer.bytes;
    whole.error_rate = either(whole.error_rate, layer.error_rate);
    if (layer.frozen) continue;
    whole.fill += layer.fill * static_cast<double>(layer.bytes);
    live_bytes += static_cast<double>(layer.bytes);
  }
  whole.fill = live_bytes > 0 ? whole.fill / live_bytes : 1;
  return whole;
}

std::unique_ptr<TableCore> make_core(FilterKind kind, const FilterOptions& options, Tables tables) {
  switch (kind) {
    case FilterKind::scalable_bloom:
    case FilterKind::bloom:
      return make_bloom_core(kind, options, std::move(tables));
    case FilterKind::counting_bloom:
      return make_counting_core(options, std::move(tables));
    case FilterKind::cuckoo:
      return make_cuckoo_core(options, std::move(tables));
    case FilterKind::static_filter:
      return make_static_core(options, std::move(tables));
  }
  throw std::invalid_argument(std::to_string(static_cast<int>(kind)) + " is not a filter type");
}

}  // namespace seine::detail
