// The limits on what a caller or a file may ask for.
#pragma once

#include <cstdint>
#include <seine/filter.hpp>
#include <string>

namespace seine::detail {

// A filter uses 112 bits of a hash, and below this rate their collisions would begin to count.
inline constexpr double min_error_rate = 1e-20;
// No table is larger (a pebibyte), which keeps all arithmetic on sizes within 64 bits.
inline constexpr std::uint64_t max_table_bytes = std::uint64_t{1} << 50;
// Half of what the most shards can count.
inline constexpr std::uint64_t max_static_keys = 500'000'000'000;

// The shortest text that reads back as the number.
std::string to_text(double number);
// "1 key", "2 keys".
std::string counted(std::uint64_t count, const std::string& noun);

// These throw std::invalid_argument.
void check_rate(double error_rate);
void check_sizing(std::uint64_t capacity, double error_rate);
void check_memory_limit(const FilterOptions& options, std::uint64_t bytes);

}  // namespace seine::detail
