#pragma once

#include <chrono>

#include "storage/time.hpp"

namespace seine {

class Clock {
 public:
  virtual ~Clock() = default;
  // Never goes back. Safe from any thread.
  virtual Time now() const = 0;
};

// The calendar time at its making, carried on by the steady clock: setting the machine's clock
// during a crawl neither shortens nor stretches a wait.
class SystemClock final : public Clock {
 public:
  Time now() const override {
    return std::chrono::floor<Duration>(calendar_start_ + (std::chrono::steady_clock::now() - steady_start_));
  }

 private:
  std::chrono::system_clock::time_point calendar_start_ = std::chrono::system_clock::now();
  std::chrono::steady_clock::time_point steady_start_ = std::chrono::steady_clock::now();
};

}  // namespace seine
