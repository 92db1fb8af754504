#include <seine/filter.hpp>
#include <string>

#include "core.hpp"
#include "file.hpp"

namespace seine {
namespace {

bool* room_for(std::size_t keys, std::span<bool> results) {
  if (results.size() < keys) {
    throw std::invalid_argument("each key needs a result, but there is room for " +
                                std::to_string(results.size()) + " and not " + std::to_string(keys));
  }
  return results.data();
}

// The layers hold different keys, so their false positives are independent.
double either(double rate, double other) { return rate + (1 - rate) * other; }

}  // namespace

std::string_view name_of(KeyForm form) {
  return form == KeyForm::raw ? "raw" : form == KeyForm::canonical ? "canonical" : "unrecorded";
}

std::string_view name_of(FilterKind kind) {
  switch (kind) {
    case FilterKind::scalable_bloom:
      return "scalable";
    case FilterKind::bloom:
      return "bloom";
    case FilterKind::counting_bloom:
      return "counting";
    case FilterKind::cuckoo:
      return "cuckoo";
  }
  return "unknown";
}

ReadOnlyFilter::ReadOnlyFilter(std::unique_ptr<detail::Core> core) : core_(std::move(core)) {}
ReadOnlyFilter::ReadOnlyFilter(ReadOnlyFilter&&) noexcept = default;
ReadOnlyFilter& ReadOnlyFilter::operator=(ReadOnlyFilter&&) noexcept = default;
ReadOnlyFilter::~ReadOnlyFilter() = default;

ReadOnlyFilter ReadOnlyFilter::open(const std::filesystem::path& path) {
  return ReadOnlyFilter(detail::map_file(path));
}

bool ReadOnlyFilter::contains(std::string_view key) const {
  return core_->contains(hash_key(key, core_->options.seed));
}

bool ReadOnlyFilter::contains(Hash128 key) const { return core_->contains(key); }

void ReadOnlyFilter::contains_many(std::span<const std::string_view> keys, std::span<bool> results) const {
  core_->hash_and_look_up(keys, room_for(keys.size(), results));
}

void ReadOnlyFilter::contains_many(std::span<const Hash128> keys, std::span<bool> results) const {
  core_->contains_many(keys, room_for(keys.size(), results));
}

FilterKind ReadOnlyFilter::kind() const { return core_->kind; }

const FilterOptions& ReadOnlyFilter::options() const { return core_->options; }

FilterStats ReadOnlyFilter::stats() const {
  FilterStats whole;
  whole.layers = core_->table_count();
  for (std::size_t i = 0; i < whole.layers; ++i) {
    const LayerStats layer = core_->table(i).stats();
    whole.keys += layer.keys;
    whole.bytes += layer.bytes;
    whole.fill += layer.fill * static_cast<double>(layer.bytes);
    whole.error_rate = either(whole.error_rate, layer.error_rate);
  }
  whole.fill /= static_cast<double>(whole.bytes);
  return whole;
}

std::vector<LayerStats> ReadOnlyFilter::layer_stats() const {
  std::vector<LayerStats> layers(core_->table_count());
  for (std::size_t i = 0; i < layers.size(); ++i) layers[i] = core_->table(i).stats();
  return layers;
}

double ReadOnlyFilter::error_rate() const {
  double rate = 0;
  const std::size_t layers = core_->table_count();
  for (std::size_t i = 0; i < layers; ++i) rate = either(rate, core_->table(i).error_rate());
  return rate;
}

void ReadOnlyFilter::save(const std::filesystem::path& path) const { detail::save_file(*core_, path); }

void ReadOnlyFilter::verify() const { core_->verify(); }

Filter::Filter(FilterKind kind, const FilterOptions& options)
    : ReadOnlyFilter(detail::make_core(kind, options)) {}

Filter::Filter(FilterKind kind, const std::filesystem::path& path)
    : ReadOnlyFilter(detail::load_file(path, kind)) {}

Filter Filter::load(const std::filesystem::path& path) { return Filter(detail::load_file(path, {})); }

bool Filter::insert(std::string_view key) { return core().insert(hash_key(key, core().options.seed)); }

bool Filter::insert(Hash128 key) { return core().insert(key); }

void Filter::insert_many(std::span<const std::string_view> keys, std::span<bool> results) {
  core().hash_and_insert(keys, room_for(keys.size(), results));
}

void Filter::insert_many(std::span<const Hash128> keys, std::span<bool> results) {
  core().insert_many(keys, room_for(keys.size(), results));
}

}  // namespace seine
