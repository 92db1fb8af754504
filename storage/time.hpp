#pragma once

#include <chrono>

namespace seine {

using Duration = std::chrono::microseconds;
// Calendar time, since a wait has to mean the same after a restart.
using Time = std::chrono::sys_time<Duration>;

constexpr Time never = Time::max();

}  // namespace seine
