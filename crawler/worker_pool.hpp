#pragma once

#include <functional>
#include <memory>

namespace seine {

// oneTBB's threads, for the work beside the event loops: compressing, decoding and scanning pages.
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
