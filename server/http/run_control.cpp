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
  if (std::exchange(state_, state) != state) notify_hold();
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

void RunControl::persist_pauses(bool paused, std::function<void(bool)> persist) {
  pause(paused);
  persist_pause_ = std::move(persist);
}

void RunControl::pause(bool paused) {
  const std::scoped_lock one_at_a_time(pausing_);
  if (persist_pause_) persist_pause_(paused);
  const std::scoped_lock lock(mutex_);
  paused_ = paused;
  notify_hold();
}

void RunControl::on_hold(std::function<void(bool)> hold) {
  const std::scoped_lock lock(mutex_);
  hold_ = std::move(hold);
  notify_hold();
}

void RunControl::notify_hold() {
  if (hold_)
    hold_(paused_ || state_ == RunState::starting || state_ == RunState::disk_low || has_ended(state_));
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

bool RunControl::try_idle_or_end(const std::function<std::optional<RunState>()>& next_state) {
  std::unique_lock turn(turnstile_);
  const std::unique_lock no_changes(changing_, std::chrono::milliseconds(100));
  turn.unlock();
  if (!no_changes) return false;
  const std::optional<RunState> last = state() == RunState::paused ? std::nullopt : next_state();
  if (!last) return false;
  const std::scoped_lock lock(mutex_);
  state_ = *last;
  notify_hold();
  return true;
}

}  // namespace seine
