#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace seine {

using Duration = std::chrono::microseconds;
// Calendar time, since a wait has to mean the same after a restart.
using Time = std::chrono::sys_time<Duration>;

constexpr Time never = Time::max();

// "2026-01-31T12:00:00.000Z"
std::string rfc_3339(Time);
// The way back, with or without the milliseconds. Nothing for any other text.
std::optional<Time> parse_rfc_3339(const std::string&);

}  // namespace seine
