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
    case FilterKind::static_filter:
      return "static";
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

FilterStats ReadOnlyFilter::stats() const { return detail::sum_of(core_->layer_stats()); }

std::vector<LayerStats> ReadOnlyFilter::layer_stats() const { return core_->layer_stats(); }

double ReadOnlyFilter::error_rate() const { return core_->error_rate(); }

void ReadOnlyFilter::save(const std::filesystem::path& path) const { core_->save(path); }

void ReadOnlyFilter::verify() const { core_->verify(); }

Filter::Filter(FilterKind kind, const FilterOptions& options)
    : ReadOnlyFilter(detail::make_core(kind, options)) {}

Filter::Filter(FilterKind kind, const std::filesystem::path& path)
    : ReadOnlyFilter(detail::load_file(path, kind)) {}

Filter::Filter(std::unique_ptr<detail::Core> core) : ReadOnlyFilter(std::move(core)) {}

Filter Filter::load(const std::filesystem::path& path) { return Filter(detail::load_file(path, {})); }

bool Filter::insert(std::string_view key) { return core().insert(hash_key(key, core().options.seed)); }

void Filter::set_single_writer(bool promised) { core().set_single_writer(promised); }

bool Filter::insert(Hash128 key) { return core().insert(key); }

void Filter::insert_many(std::span<const std::string_view> keys, std::span<bool> results) {
  core().hash_and_insert(keys, room_for(keys.size(), results));
}

void Filter::insert_many(std::span<const Hash128> keys, std::span<bool> results) {
  core().insert_many(keys, room_for(keys.size(), results));
}

}  // namespace seine
