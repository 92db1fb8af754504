// A crawl's counts over time, in bounded space: the last minutes in full, and the whole crawl ever more
// thinly. Its time axis is running time, so the nights between runs take no room.
#pragma once

#include <cstdint>
#include <deque>
#include <string_view>

#include "frontier/model/manifest.hpp"

namespace boost::json {
class object;
}

namespace seine {

struct Sample {
  std::uint64_t elapsed_ms = 0;  // of running, in all runs
  std::uint64_t unix_time = 0;
  std::uint64_t run = 0;  // counts from 1
  std::uint64_t accepted = 0;
  std::uint64_t skipped = 0;
  std::uint64_t queued = 0;
  std::uint64_t fetched = 0;
  std::uint64_t failed = 0;
  std::uint64_t bytes = 0;

  bool operator==(const Sample&) const = default;
};

class History {
 public:
  static constexpr std::size_t most_recent = 300;
  static constexpr std::size_t most_whole = 400;

  History() = default;
  // Reads what `to_json` gave; the next sample begins a new run. Throws std::runtime_error, saying why,
  // for anything else.
  explicit History(std::string_view saved);

  // Call about once a second.
  void add(const Stats&, Time now);
  // Leaves the time since the last sample out of the running time.
  void skip_to(Time now);

  const std::deque<Sample>& recent() const { return recent_; }
  // From the first sample on, evenly spaced. It may lack the newest.
  const std::deque<Sample>& whole() const { return whole_; }

  // The stored format, which docs/internals/storage.md describes. The page reads it too.
  boost::json::object to_json() const;

 private:
  std::deque<Sample> recent_;
  std::deque<Sample> whole_;
  std::uint64_t step_ms_ = 1000;  // `whole_` has the first sample of each such span
  std::uint64_t run_ = 0;         // 0 until this run's first sample
  Time origin_;                   // when the crawl would have begun, had it never stopped
};

}  // namespace seine
