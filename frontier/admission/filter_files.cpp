#include "frontier/admission/filter_files.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "frontier/model/fingerprint.hpp"
#include "storage/numbered_files.hpp"

namespace seine {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t entries_read_ahead = 64;

NumberedFiles saved_filters(const Store& store) { return {store.cache_folder(), "filter-0.bloom"}; }

// Inserts in batches, which is several times faster.
class BatchInserter {
 public:
  explicit BatchInserter(ScalableBloom& filter) : filter_(filter) {}

  void add(Key fingerprint) {
    hashes_[count_++] = filter_hash(fingerprint);
    if (count_ == hashes_.size()) flush();
  }
  void flush() {
    filter_.insert_many({hashes_.data(), count_}, {results_.data(), count_});
    count_ = 0;
  }

 private:
  ScalableBloom& filter_;
  std::array<Hash128, 512> hashes_{};
  std::array<bool, 512> results_{};
  std::size_t count_ = 0;
};

ScalableBloom empty_filter(const FilterSettings& settings, std::uint64_t capacity, std::uint64_t seed) {
  if (settings.memory_limit != 0) {
    const std::uint64_t fits = ScalableBloom::largest_capacity(settings.memory_limit, settings.error_rate);
    capacity = std::min(capacity, std::max<std::uint64_t>(fits, 1));
  }
  return ScalableBloom(FilterOptions{capacity, settings.error_rate, seed, settings.memory_limit});
}

RestoredFilter replay(const Store& store, const Manifest& manifest) {
  const FilterCheckpoint& checkpoint = manifest.filter;
  if (checkpoint.file != 0) store.fetch_file(filter_file(store, checkpoint.file));
  RestoredFilter restored{checkpoint.file == 0
                              ? empty_filter(checkpoint.settings, checkpoint.settings.capacity, manifest.seed)
                              : ScalableBloom::load(filter_file(store, checkpoint.file))};
  if (restored.filter.options().seed != manifest.seed) throw BadFilterFile("it belongs to another crawl");

  std::vector<std::optional<std::string>> entries;
  BatchInserter inserter(restored.filter);
  for (std::uint64_t position = checkpoint.log_start; position < checkpoint.log_end; ++position) {
    if ((position - checkpoint.log_start) % entries_read_ahead == 0) {
      std::vector<Key> ahead;
      for (auto next = position; next < std::min(position + entries_read_ahead, checkpoint.log_end); ++next)
        ahead.push_back({next, 0});
      entries = store.get_many(Table::accepted_log, ahead);
    }
    const auto& entry = entries[(position - checkpoint.log_start) % entries_read_ahead];
    if (!entry) throw BadFilterFile("the log of accepted URLs has a gap");
    for (std::size_t at = 0; at + sizeof(Key) <= entry->size(); at += sizeof(Key), ++restored.replayed) {
      Key fingerprint;
      std::memcpy(static_cast<void*>(&fingerprint), &(*entry)[at], sizeof fingerprint);
      inserter.add(fingerprint);
    }
  }
  inserter.flush();
  return restored;
}

RestoredFilter rebuild_from_records(const Store& store, const Manifest& manifest,
                                    const FilterSettings& settings, std::uint64_t least_capacity) {
  const std::uint64_t urls = manifest.stats.links.verdicts[Verdict::accepted];
  RestoredFilter restored{empty_filter(settings, std::max(least_capacity, urls + urls / 8), manifest.seed),
                          true};
  BatchInserter inserter(restored.filter);
  store.scan(Table::urls, [&](Key fingerprint, std::string_view) { inserter.add(fingerprint); });
  inserter.flush();
  return restored;
}

}  // namespace

RestoredFilter restore_filter(const Store& store, const Manifest& manifest, const FrontierOptions& options,
                              bool rebuild) {
  constexpr std::uint64_t smallest_rebuilt = 1000;
  if (rebuild) return rebuild_from_records(store, manifest, options.filter, smallest_rebuilt);
  if (manifest.filter.settings != options.filter) {
    options.notify({Notice::filter_settings_changed});
  } else {
    try {
      return replay(store, manifest);
    } catch (const std::runtime_error& error) {
      if (manifest.filter.log_end == 0) throw;  // there was nothing to lose, so the settings are at fault
      options.notify({Notice::saved_filter_unusable, error.what()});
    }
  }
  return rebuild_from_records(store, manifest, options.filter, options.filter.capacity);
}

fs::path filter_file(const Store& store, std::uint64_t number) { return saved_filters(store).path({number}); }

void remove_other_filter_files(Store& store, std::uint64_t number) {
  store.drop_files_but(filter_file(store, number));
  saved_filters(store).remove_all_but({filter_file(store, number)});
}

std::string log_entry(std::span<const Key> fingerprints) {
  return {reinterpret_cast<const char*>(fingerprints.data()), fingerprints.size_bytes()};
}

}  // namespace seine
