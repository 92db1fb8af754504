#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

namespace seine {

// Every table is keyed by 128 bits: a fingerprint, or two numbers.
struct Key {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  friend auto operator<=>(const Key&, const Key&) = default;  // NOLINT(modernize-use-nullptr)
  // Boost's hash tables look for this name, and mix the result further.
  friend std::size_t hash_value(const Key& key) { return key.high * 0x9E3779B97F4A7C15 + key.low; }
};

}  // namespace seine
