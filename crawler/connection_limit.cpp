#include "crawler/connection_limit.hpp"

#include <algorithm>
#include <cmath>

namespace seine {
namespace {

using namespace std::chrono_literals;

constexpr double limit_step = 1.5;
// Where the network has room, the rate is in proportion to the limit, which is an elasticity of 1.
constexpr double least_elasticity = 0.4;
constexpr Duration between_trials = 30s;
constexpr Duration longest_measurement = 20s;

}  // namespace

void ConnectionLimit::update(std::size_t transfers, Time now) {
  if (least_ == most_ || now < start_) return;
  if (!is_measuring_) {
    is_measuring_ = true;
    start_ = now;
    responses_ = 0;
    most_transfers_ = 0;
  }
  most_transfers_ = std::max(most_transfers_, std::min(transfers, limit_));
  if (now < start_ + std::max<Duration>(2 * transfer_time_, 1500ms)) return;
  // Slow hosts may not have answered yet.
  if (responses_ < most_transfers_ && now < start_ + longest_measurement) return;
  const double rate =
      static_cast<double>(responses_ + 1) / std::chrono::duration<double>(now - start_).count();
  if (most_transfers_ == limit_) return decide(rate, now);
  // Something else holds the crawl back, such as its delays. A raise stays only if it was of use.
  const bool is_unproven = before_ && is_rising_ && !more_is_faster(*before_, rate);
  if (is_unproven) limit_ = before_->limit;
  before_.reset();
  measure_after(is_unproven ? between_trials : Duration(), now);
}

bool ConnectionLimit::more_is_faster(Measurement before, double rate) const {
  const double elasticity = std::log(rate / before.rate) /
                            std::log(static_cast<double>(limit_) / static_cast<double>(before.limit));
  return elasticity >= least_elasticity;
}

void ConnectionLimit::decide(double rate, Time now) {
  // By Little's law.
  const std::chrono::duration<double> each(static_cast<double>(limit_) / rate);
  transfer_time_ = std::clamp<Duration>(std::chrono::duration_cast<Duration>(each), 500ms, 10s);
  if (!before_ || more_is_faster(*before_, rate) == is_rising_) return step(rate, now);
  limit_ = before_->limit;
  turn_around(now);
}

void ConnectionLimit::turn_around(Time now) {
  before_.reset();
  is_rising_ = !is_rising_;
  measure_after(between_trials, now);
}

void ConnectionLimit::step(double rate, Time now) {
  const auto next =
      static_cast<std::size_t>(static_cast<double>(limit_) * (is_rising_ ? limit_step : 1 / limit_step));
  // A last small step would be lost in the noise, so it is joined to this one.
  const std::size_t wanted =
      is_rising_ ? (5 * next > 4 * most_ ? most_ : next) : (4 * next < 5 * least_ ? least_ : next);
  if (wanted == limit_) return turn_around(now);
  before_ = {limit_, rate};
  limit_ = wanted;
  measure_after(transfer_time_, now);
}

void ConnectionLimit::measure_after(Duration wait, Time now) {
  is_measuring_ = false;
  start_ = now + wait;
}

}  // namespace seine
