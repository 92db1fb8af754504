// How many transfers may run at a time.
//
// More connections bring more pages until the network or the processor is full. Beyond that they only make
// each transfer slower, until some time out. So the limit is found by trial: it takes a step, and compares
// the rate of responses with that before. It stays at the higher of two limits only if that is clearly
// faster.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/time.hpp"

namespace seine {

// For one thread.
class ConnectionLimit {
 public:
  // It starts at `least`.
  ConnectionLimit(std::size_t least, std::size_t most) : least_(least), most_(most), limit_(least) {}

  std::size_t value() const { return limit_; }
  void count_response() { ++responses_; }
  // Call whenever transfers have been started, with the number that are running.
  void update(std::size_t transfers, Time now);

 private:
  struct Measurement {
    std::size_t limit;
    double rate;
  };

  // Between that measurement and the one that has just ended.
  bool more_is_faster(Measurement before, double rate) const;
  void decide(double rate, Time now);
  // Ends the trials in this direction. After a rest, the next goes the other way.
  void turn_around(Time now);
  void step(double rate, Time now);
  void measure_after(Duration wait, Time now);

  const std::size_t least_;
  const std::size_t most_;
  std::size_t limit_;
  bool is_rising_ = true;              // the direction of this step, or of the next
  std::optional<Measurement> before_;  // during a trial
  Duration transfer_time_ = std::chrono::seconds(1);

  // The measurement that is under way, or that begins at `start_`.
  Time start_;
  bool is_measuring_ = false;
  std::uint64_t responses_ = 0;
  std::size_t most_transfers_ = 0;
};

}  // namespace seine
