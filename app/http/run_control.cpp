#include "app/http/run_control.hpp"

#include <utility>

namespace seine {

void RunControl::set_state(RunState state) {
  std::unique_lock no_changes(changing_, std::defer_lock);
  if (has_ended(state)) no_changes.lock();
  const std::scoped_lock lock(mutex_);
  if (std::exchange(state_, state) != state) tell_hold();
}

RunState RunControl::state() const {
  const std::scoped_lock lock(mutex_);
  return paused_ && !has_ended(state_) ? RunState::paused : state_;
}

void RunControl::pause(bool paused) {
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
  const std::shared_lock changing(changing_);
  if (has_ended(state())) return false;
  if (const std::scoped_lock lock(mutex_); state_ == RunState::idle) state_ = RunState::running;
  work();
  return true;
}

bool RunControl::come_to_rest(const std::function<std::optional<RunState>()>& rest) {
  const std::scoped_lock no_changes(changing_);
  const std::optional<RunState> last = state() == RunState::paused ? std::nullopt : rest();
  if (!last) return false;
  const std::scoped_lock lock(mutex_);
  state_ = *last;
  tell_hold();
  return true;
}

}  // namespace seine
