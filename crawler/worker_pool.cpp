#include "crawler/worker_pool.hpp"

#include <sched.h>

// Boost 1.81's Asio uses std::exchange without including it.
#include <utility>

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

namespace seine {

struct WorkerPool::State : boost::asio::thread_pool {
  using thread_pool::thread_pool;
};

WorkerPool::WorkerPool(std::size_t threads) : state_(std::make_unique<State>(threads)) {}

WorkerPool::~WorkerPool() = default;

void WorkerPool::post(std::function<void()> task) {
  boost::asio::post(state_->get_executor(), [task = std::move(task)] {
    // A worker that wakes then does not take the core from the loop that woke it. A refusal costs only speed.
    const sched_param no_priority{};
    [[maybe_unused]] thread_local const int refused = sched_setscheduler(0, SCHED_BATCH, &no_priority);
    task();
  });
}

void WorkerPool::stop() {
  state_->stop();
  state_->join();
}

}  // namespace seine
