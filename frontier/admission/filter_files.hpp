// The filter between runs. It is a cache of the store: a saved copy and the log of fingerprints
// accepted since give it back quickly, and the URL records give it back in any case.
#pragma once

#include <filesystem>
#include <seine/scalable_bloom.hpp>
#include <span>
#include <string>
#include <vector>

#include "frontier/model/options.hpp"
#include "storage/store.hpp"

namespace seine {

struct RestoredFilter {
  ScalableBloom filter;
  bool rebuilt = false;  // so the checkpoint no longer describes it
  std::uint64_t replayed = 0;
};

// `rebuild` ignores the saved copy, and sizes one layer for just the URLs there are.
// Throws std::invalid_argument for settings that no filter can have.
RestoredFilter restore_filter(const Store&, const Manifest&, const FrontierOptions&, bool rebuild);

std::filesystem::path filter_file(const Store&, std::uint64_t number);
// Removes the copies that the checkpoint does not name, and any that a crash left half written.
void remove_other_filter_files(Store&, std::uint64_t number);

// One entry of the log.
std::string log_entry(std::span<const Key> fingerprints);

}  // namespace seine
