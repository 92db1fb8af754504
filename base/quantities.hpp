// Numbers as people type and read them. Each parser throws UsageError naming `flag` and the text.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace seine {

// Throws UsageError: `flag` was given `text`, which is not what is `wanted`.
[[noreturn]] void refuse_flag(std::string_view flag, std::string_view text, std::string_view wanted);

// "2500", "1,000,000", "1_000_000", "10M", "2e9", "1.5G". k, M, G (or B) and T are powers of 1,000.
std::uint64_t parse_count(std::string_view flag, std::string_view text);
// "4096", "64K", "512MB", "2GiB". The units are powers of 1,024.
std::uint64_t parse_bytes(std::string_view flag, std::string_view text);
// "0.01", "1e-6", "1%", "1/64". The caller checks the range.
double parse_share(std::string_view flag, std::string_view text);
// "0.5", "250ms", "90s", "15m", "12h", "7d", "2w". At most 100 years.
std::chrono::microseconds parse_duration(std::string_view flag, std::string_view text);

// "1,234,567"
std::string show_count(std::uint64_t count);
// "1 seed", "2,500 seeds". `many` is for words that do not just take an s.
std::string show_counted(std::uint64_t count, std::string_view one, std::string_view many = {});
// "3.4 MiB"
std::string show_bytes(std::uint64_t bytes);
// "0.4 s", "3 min 12 s", "2 h 5 min"
std::string show_duration(std::chrono::microseconds duration);
// Text from outside, with whatever a terminal would obey written as \xNN.
std::string printable(std::string_view text);

}  // namespace seine
