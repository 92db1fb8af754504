#include "server/http/run_control.hpp"

#include <chrono>
#include <utility>

namespace seine {

void RunControl::set_state(RunState state) {
  std::unique_lock no_changes(changing_, std::defer_lock);
  if (has_ended(state)) {
    const std::scoped_lock turn(turnstile_);
    no_changes.lock();
  }
  const std::scoped_lock lock(mutex_);
  if (std::exchange(state_, state) != state) tell_hold();
}

RunState RunControl::state() const {
  const std::scoped_lock lock(mutex_);
  return paused_ && !has_ended(state_) ? RunState::paused : state_;
}

bool RunControl::disk_is_low() const {
  const std::scoped_lock lock(mutex_);
  return state_ == RunState::disk_low;
}

bool RunControl::is_paused() const {
  const std::scoped_lock lock(mutex_);
  return paused_;
}

void RunControl::keep_pauses(bool paused, std::function<void(bool)> keep) {
  pause(paused);
  keep_pause_ = std::move(keep);
}

void RunControl::pause(bool paused) {
  const std::scoped_lock one_at_a_time(pausing_);
  if (keep_pause_) keep_pause_(paused);
  const std::scoped_lock lock(mutex_);
  paused_ = paused;
  tell_hold();
}

void RunControl::on_hold(std::function<void(bool)> hold) {
  const std::scoped_lock lock(mutex_);
  hold_ = std::move(hold);
  tell_hold();
}

void RunControl::tell_hold() {
  if (hold_) hold_(paused_ || state_ == RunState::disk_low || has_ended(state_));
}

bool RunControl::change(const std::function<void()>& work) {
  return unless_ended([&] {
    if (const std::scoped_lock lock(mutex_); state_ == RunState::idle) state_ = RunState::running;
    work();
  });
}

bool RunControl::unless_ended(const std::function<void()>& work) {
  std::unique_lock turn(turnstile_);
  const std::shared_lock changing(changing_);
  turn.unlock();
  if (has_ended(state())) return false;
  work();
  return true;
}

bool RunControl::come_to_rest(const std::function<std::optional<RunState>()>& rest) {
  std::unique_lock turn(turnstile_);
  const std::unique_lock no_changes(changing_, std::chrono::milliseconds(100));
  turn.unlock();
  if (!no_changes) return false;
  const std::optional<RunState> last = state() == RunState::paused ? std::nullopt : rest();
  if (!last) return false;
  const std::scoped_lock lock(mutex_);
  state_ = *last;
  tell_hold();
  return true;
}

}  // namespace seine
