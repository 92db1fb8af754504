#include "frontier/admission/filter_files.hpp"

#include <array>
#include <cstring>

#include "frontier/model/fingerprint.hpp"
#include "storage/numbered_files.hpp"

namespace seine {
namespace {

namespace fs = std::filesystem;
using detail::FreezingFilter;

constexpr std::uint64_t entries_read_ahead = 64;

NumberedFiles saved_filters(const Store& store) { return {store.cache_folder(), "filter-0.bloom"}; }

fs::path fingerprints_path(const Store& store) { return store.cache_folder() / "fingerprints"; }

// The file may have keys past the mark that were never committed. The log gives back those that were.
detail::FingerprintFile open_fingerprints(const Store& store, std::uint64_t seed, unsigned shards,
                                          std::uint64_t mark) {
  const detail::FingerprintFile::Label label{shards, static_cast<std::uint32_t>(KeyForm::raw), seed};
  try {
    detail::FingerprintFile file(fingerprints_path(store), label);
    if (const auto runs = file.runs_at(mark);
        runs && file.label().seed == seed && file.label().shards == shards) {
      file.truncate(*runs);
      return file;
    }
  } catch (const BadFilterFile&) {
    // The filter fills a new one from the store when it needs to.
  }
  fs::remove(fingerprints_path(store));
  return {fingerprints_path(store), label};
}

// With the layer that was saved under this number, or empty for 0.
std::unique_ptr<FreezingFilter> load_filter(const Store& store, const Manifest& manifest,
                                            const FrontierOptions& options, std::uint64_t number) {
  const FilterOptions wanted{options.filter.capacity, options.filter.error_rate, manifest.seed,
                             options.filter.memory_limit};
  std::optional<FreezingFilter::Saved> saved;
  if (number != 0) saved = FreezingFilter::Saved::load(filter_file(store, number), wanted);
  const unsigned shards =
      saved ? saved->shards.size() : detail::FreezePlan::shards_for(wanted, options.limits.filter_shards);
  detail::FingerprintFile file = open_fingerprints(store, manifest.seed, shards, saved ? saved->mark : 0);
  return std::make_unique<FreezingFilter>(wanted, std::move(file), std::move(saved));
}

RestoredFilter replay(const Store& store, const Manifest& manifest, const FrontierOptions& options) {
  const FilterCheckpoint& checkpoint = manifest.filter;
  RestoredFilter restored{load_filter(store, manifest, options, checkpoint.file)};
  std::vector<Hash128> hashes;
  for (std::uint64_t position = checkpoint.log_start; position < checkpoint.log_end;) {
    std::vector<Key> ahead;
    while (position < checkpoint.log_end && ahead.size() < entries_read_ahead)
      ahead.push_back({position++, 0});
    for (const std::optional<std::string>& entry : store.get_many(Table::accepted_log, ahead)) {
      if (!entry) throw BadFilterFile("the log of accepted URLs has a gap");
      hashes.clear();
      for (std::size_t at = 0; at + sizeof(Key) <= entry->size(); at += sizeof(Key)) {
        Key fingerprint;
        std::memcpy(static_cast<void*>(&fingerprint), &(*entry)[at], sizeof fingerprint);
        hashes.push_back(filter_hash(fingerprint));
      }
      restored.filter->keep(hashes);
      restored.replayed += hashes.size();
      restored.filter->do_work([&](const detail::KeySink& take) { list_fingerprints(store, take); });
    }
  }
  return restored;
}

// Nothing if the filter has to be rebuilt, after saying why.
std::optional<RestoredFilter> restore_saved(const Store& store, const Manifest& manifest,
                                            const FrontierOptions& options) try {
  if (manifest.filter.settings != options.filter) {
    options.notify({Notice::filter_settings_changed});
    return {};
  }
  if (manifest.filter.file != 0) {
    const fs::path saved = filter_file(store, manifest.filter.file);
    store.fetch_file(saved);
    if (ReadOnlyFilter::open(saved).kind() == FilterKind::scalable_bloom) {
      options.notify({Notice::filter_converted});
      return {};
    }
  }
  return replay(store, manifest, options);
} catch (const std::runtime_error& error) {
  if (manifest.filter.log_end == 0) throw;  // there was nothing to lose, so the settings are at fault
  options.notify({Notice::saved_filter_unusable, error.what()});
  return {};
}

}  // namespace

RestoredFilter restore_filter(const Store& store, const Manifest& manifest, const FrontierOptions& options,
                              bool rebuild) {
  if (auto restored = rebuild ? std::nullopt : restore_saved(store, manifest, options))
    return std::move(*restored);
  RestoredFilter rebuilt{load_filter(store, manifest, options, 0), true};
  rebuilt.filter->freeze_all({}, [&](const detail::KeySink& take) { list_fingerprints(store, take); });
  return rebuilt;
}

void list_fingerprints(const Store& store, const detail::KeySink& take) {
  store.scan(Table::urls,
             [&](Key fingerprint, std::string_view) { take(std::array{filter_hash(fingerprint)}); });
}

bool saved_filter_has(const Store& store, const Manifest& manifest, Key fingerprint) try {
  if (manifest.filter.file == 0) return false;
  store.fetch_file(filter_file(store, manifest.filter.file));
  return ReadOnlyFilter::open(filter_file(store, manifest.filter.file)).contains(filter_hash(fingerprint));
} catch (const std::runtime_error&) {
  return false;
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
