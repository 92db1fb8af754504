// The filter between runs. It is a cache of the store: its saved frozen layer and the log of fingerprints
// accepted since give it back quickly, and the URL records give it back in any case.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "filters/src/freezing_filter.hpp"
#include "frontier/model/options.hpp"
#include "storage/store.hpp"

namespace seine {

struct RestoredFilter {
  std::unique_ptr<detail::FreezingFilter> filter;
  bool rebuilt = false;  // so the checkpoint no longer describes it
  std::uint64_t replayed = 0;
};

// `rebuild` ignores what was saved. Throws std::invalid_argument for settings that no filter can have.
RestoredFilter restore_filter(const Store&, const Manifest&, const FrontierOptions&, bool rebuild);

// Hands out the fingerprint of every stored URL.
void list_fingerprints(const Store&, const detail::KeySink&);
// Asks only the saved layer, and writes nothing in a crawl's directory. False if that cannot be read.
bool saved_filter_has(const Store&, const Manifest&, Key fingerprint);

std::filesystem::path filter_file(const Store&, std::uint64_t number);
// Removes the copies that the checkpoint does not name, and any that a crash left half written.
void remove_other_filter_files(Store&, std::uint64_t number);

// One entry of the log.
std::string log_entry(std::span<const Key> fingerprints);

}  // namespace seine
