#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string_view>

namespace seine {

// Every table is keyed by 128 bits: a fingerprint, or two numbers.
struct Key {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  friend auto operator<=>(const Key&, const Key&) = default;  // NOLINT(modernize-use-nullptr)
  // As it is stored within a record or in Redis.
  std::string_view bytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }
  static Key from_bytes(std::string_view stored) {
    Key key;
    if (stored.size() != sizeof key) throw std::runtime_error("a key in the crawl's store is damaged");
    std::memcpy(static_cast<void*>(&key), stored.data(), sizeof key);
    return key;
  }

  // Boost's hash tables look for this name, and mix the result further.
  friend std::size_t hash_value(const Key& key) { return key.high * 0x9E3779B97F4A7C15 + key.low; }
};

}  // namespace seine
