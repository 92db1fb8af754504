#pragma once

#include <chrono>
#include <string>

namespace seine {

using Duration = std::chrono::microseconds;
// Calendar time, since a wait has to mean the same after a restart.
using Time = std::chrono::sys_time<Duration>;

constexpr Time never = Time::max();

// "2026-01-31T12:00:00.000Z"
std::string rfc_3339(Time);

}  // namespace seine
