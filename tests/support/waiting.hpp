#pragma once

#include <chrono>
#include <thread>

namespace seine::test {

// Whether another thread or process makes `condition` true in time.
template <class Condition>
[[nodiscard]] bool holds_within(std::chrono::milliseconds longest, const Condition& condition) {
  constexpr std::chrono::milliseconds pause(10);
  for (; longest.count() > 0; longest -= pause) {
    if (condition()) return true;
    std::this_thread::sleep_for(pause);
  }
  return false;
}

}  // namespace seine::test
