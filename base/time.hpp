#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace seine {

using Duration = std::chrono::microseconds;
// Calendar time, since a wait has to mean the same after a restart.
using Time = std::chrono::sys_time<Duration>;

constexpr Time never = Time::max();

// "2026-01-31T12:00:00.000Z"
std::string rfc_3339(Time);
// The way back. It also takes a date alone, a time without seconds, and one without a zone, which is UTC.
// Nothing for any other text.
std::optional<Time> parse_rfc_3339(std::string_view);

}  // namespace seine
