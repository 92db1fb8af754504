#pragma once

#include <chrono>
#include <ctime>

#include "base/time.hpp"

namespace seine {

class Clock {
 public:
  virtual ~Clock() = default;
  // Never goes back. Safe from any thread.
  virtual Time now() const = 0;
};

// The calendar time at its making, carried on by a clock that nobody sets: setting the machine's clock
// during a crawl neither shortens nor stretches a wait.
class SystemClock final : public Clock {
 public:
  SystemClock() : SystemClock(std::chrono::floor<Duration>(std::chrono::system_clock::now())) {}
  // By another calendar than the machine's.
  explicit SystemClock(Time now) : boot_(now - uptime()) {}

  Time now() const override { return boot_ + uptime(); }

 private:
  // Unlike std::chrono::steady_clock, it goes on while the machine is suspended, as a lease does.
  static Duration uptime() {
    timespec time{};
    clock_gettime(CLOCK_BOOTTIME, &time);
    return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec / 1000);
  }

  Time boot_;
};

}  // namespace seine
