#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <thread>

#include "base/failure_latch.hpp"
#include "base/time.hpp"

namespace seine {

// Work that is repeated, each kind on a thread of its own. The first failure of any ends all, and is thrown
// to whoever asks or waits. StoreUnavailable is no failure: the next run tries again.
class PeriodicTasks {
 public:
  class Task {
    friend PeriodicTasks;
    std::atomic<bool> requested_ = false;
    std::uint64_t runs_begun_ = 0;
    std::uint64_t runs_ended_ = 0;
    std::thread thread_;
  };

  explicit PeriodicTasks(std::function<void()> on_failure) : on_failure_(std::move(on_failure)) {}
  ~PeriodicTasks() { stop(); }

  // These two are for one thread.
  Task& add(Duration interval, std::function<void()> work);
  void stop();

  // Has it run without waiting for its interval.
  void request(Task&);
  // Returns once a run has ended that began after the call. Those who wait together share one.
  void run_and_wait(Task&);
  // The condition is checked after each run of any task. Throws std::runtime_error after `stop`.
  void wait_until(const std::function<bool()>& condition);
  // It is called after each run. Once this returns, the listener before it is not running.
  void set_listener(std::function<void()>);
  void rethrow_failure() const { failure_.rethrow(); }

 private:
  void repeat(Task&, Duration interval, const std::function<void()>& work);

  const std::function<void()> on_failure_;
  FailureLatch failure_;
  std::deque<Task> tasks_;
  std::mutex mutex_;  // guards what follows, and the tasks' counts
  std::condition_variable requested_;
  std::condition_variable ran_;
  bool stopping_ = false;
  std::function<void()> listener_;
};

}  // namespace seine
