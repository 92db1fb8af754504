#include "app/dedup/filter_flags.hpp"

#include <spdlog/fmt/fmt.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <seine/scalable_bloom.hpp>

#include "app/exit.hpp"
#include "base/parse_number.hpp"
#include "base/quantities.hpp"

namespace seine {
namespace {

std::uint64_t parse_seed(const std::string& text) {
  const auto seed = parse_number<std::uint64_t>(text);
  if (!seed) refuse_flag("--seed", text, "a whole number below 2^64");
  return *seed;
}

}  // namespace

void FilterFlags::add_to(CLI::App& command, const std::string& default_rate) {
  error_rate = default_rate;
  const auto add = [&](const char* flag, std::string& value, const char* type, const char* help) {
    return command.add_option(flag, value, help)->type_name(type)->capture_default_str();
  };
  capacity_flag_ = add("--capacity", capacity, "COUNT",
                       "Expected number of keys, such as 10M. A scalable filter grows beyond it");
  add("--error-rate", error_rate, "RATE", "Maximum false-positive rate, such as 1e-6 or 1%");
  add("--memory-limit", memory_limit, "SIZE",
      "Maximum memory for the filter, such as 512M. 0 means no limit");
  add("--seed", seed, "NUMBER", "Hash seed. Use a secret value if the input is untrusted");
  command.add_flag("--raw", raw, "Compare lines byte for byte, without canonicalising URLs");
}

FilterOptions FilterFlags::options() const {
  return {parse_count("--capacity", capacity), parse_share("--error-rate", error_rate), parse_seed(seed),
          parse_bytes("--memory-limit", memory_limit), raw ? KeyForm::raw : KeyForm::canonical};
}

Filter FilterFlags::make(FilterKind kind) const {
  try {
    FilterOptions chosen = options();
    // A limit needs no capacity, since a growing filter may start at any size.
    if (kind == FilterKind::scalable_bloom && chosen.memory_limit > 0 && capacity_flag_->empty()) {
      const std::uint64_t most = ScalableBloom::largest_capacity(chosen.memory_limit, chosen.error_rate);
      chosen.capacity = std::clamp<std::uint64_t>(most, 1, chosen.capacity);
    }
    return {kind, chosen};
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  } catch (const OutOfMemory& error) {
    throw UsageError(error.what());
  }
}

KeyHashing key_hashing_for(const ReadOnlyFilter& filter, const std::string& path, bool raw) {
  const KeyForm recorded = filter.options().key_form;
  if (recorded == KeyForm::canonical && raw)
    throw UsageError(printable(path) + " holds canonical URLs. Remove --raw, or use another file.");
  return {raw || recorded == KeyForm::raw ? KeyForm::raw : KeyForm::canonical, filter.options().seed};
}

}  // namespace seine
