#pragma once

#include <functional>
#include <memory>

namespace seine {

// Threads that sleep when they have nothing to do. oneTBB's spin for a while first, and where cores are few
// they take that time from the event loop that would give them work.
class WorkerPool {
 public:
  explicit WorkerPool(std::size_t threads);
  ~WorkerPool();

  // From any thread. The task must not throw.
  void post(std::function<void()> task);
  // Waits for the tasks that have begun, and drops the rest.
  void stop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace seine
