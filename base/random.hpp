#pragma once

#include <cstdint>
#include <random>

namespace seine {

// From the system's own source, so that no other run or machine draws the same.
inline std::uint64_t random_word() {
  thread_local std::random_device source;
  return std::uniform_int_distribution<std::uint64_t>()(source);
}

}  // namespace seine
