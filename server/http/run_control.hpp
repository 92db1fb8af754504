#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string_view>

namespace seine {

enum class RunState : std::uint8_t {
  starting,  // reading its seeds, or the links of its archive
  running,
  paused,
  disk_low,
  network_down,
  redis_down,
  idle,  // nothing is left to fetch, and it stays for more
  // The run has ended.
  finished,
  stopped,  // by a budget
  interrupted,
  failed,
};
constexpr std::array<std::string_view, 11> run_state_names = {
    "starting", "running",  "paused",  "disk_low",    "network_down", "redis_down",
    "idle",     "finished", "stopped", "interrupted", "failed"};

constexpr std::string_view name_of(RunState state) {
  return run_state_names[static_cast<std::size_t>(state)];
}
constexpr bool has_ended(RunState state) { return state >= RunState::finished; }

// A run's state, shared between the run and the routes that read or change it. Safe from any thread.
class RunControl {
 public:
  // What the run does when nobody has paused it. From its end on, `change` refuses.
  void set_state(RunState);
  RunState state() const;
  // Also during a pause, which `state` names instead.
  bool disk_is_low() const;
  // Also after the end, which `state` names instead.
  bool is_paused() const;

  // Sets whether the run starts paused. From then on `persist` makes each pause and its end durable, before
  // it takes effect. Call it before the routes are served.
  void persist_pauses(bool paused, std::function<void(bool)> persist);
  // Throws what `persist` throws, and then changes nothing.
  void pause(bool paused);

  // While this lives, `hold` is told whether to hand out no work: at once, and at each change. It must
  // not call back.
  class PauseHook {
   public:
    PauseHook(RunControl& control, std::function<void(bool)> hold) : control_(control) {
      control.on_hold(std::move(hold));
    }
    PauseHook(const PauseHook&) = delete;
    ~PauseHook() { control_.on_hold({}); }

   private:
    RunControl& control_;
  };

  // Runs `work`, which may queue URLs, and so ends idling. False, and it does not, if the run has ended.
  bool change(const std::function<void()>& work);
  // The same for work that queues nothing while the run idles, and so leaves its state alone.
  bool unless_ended(const std::function<void()>& work);
  // Goes to the state that `next_state` gives, if it gives one and the run is not paused. No `change` comes
  // between the two, so a run never idles or ends with a URL that it has just accepted. It does not wait
  // long for one under way, which may itself be waiting for Redis.
  bool try_idle_or_end(const std::function<std::optional<RunState>()>& next_state);

 private:
  void on_hold(std::function<void(bool)> hold);
  void notify_hold();

  // Held by whoever waits for `changing_`, or changes that overlap without a gap would keep the end out.
  std::mutex turnstile_;
  std::shared_timed_mutex changing_;  // shared by each `change`; taken before `mutex_`
  std::mutex pausing_;                // keeps pauses in one order on disk and here; taken before `mutex_`
  std::function<void(bool)> persist_pause_;
  mutable std::mutex mutex_;
  RunState state_ = RunState::starting;
  bool paused_ = false;
  std::function<void(bool)> hold_;
};

}  // namespace seine
