#include "crawler/worker_pool.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <sched.h>

namespace seine {

struct WorkerPool::State {
  // oneTBB counts the calling thread among those that it allows, and that one takes no task here.
  tbb::global_control threads;
  tbb::task_arena arena;
  tbb::task_group tasks;
};

WorkerPool::WorkerPool(std::size_t threads)
    : state_(new State{{tbb::global_control::max_allowed_parallelism, threads + 1},
                       tbb::task_arena(static_cast<int>(threads), 0)}) {}

WorkerPool::~WorkerPool() { stop(); }

void WorkerPool::post(std::function<void()> task) {
  state_->arena.enqueue(state_->tasks.defer([task = std::move(task)] {
    // A worker that wakes then does not take the core from the loop that woke it. A refusal costs only speed.
    const sched_param no_priority{};
    [[maybe_unused]] thread_local const int refused = sched_setscheduler(0, SCHED_BATCH, &no_priority);
    task();
  }));
}

void WorkerPool::stop() {
  state_->tasks.cancel();
  state_->tasks.wait();
}

}  // namespace seine
