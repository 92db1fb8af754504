#include "frontier/runtime/periodic_tasks.hpp"

#include "storage/store.hpp"

namespace seine {

PeriodicTasks::Task& PeriodicTasks::add(Duration interval, std::function<void()> work) {
  Task& task = tasks_.emplace_back();
  task.thread_ =
      std::thread([this, &task, interval, work = std::move(work)] { repeat(task, interval, work); });
  return task;
}

void PeriodicTasks::repeat(Task& task, Duration interval, const std::function<void()>& work) {
  std::unique_lock lock(mutex_);
  while (true) {
    requested_.wait_for(lock, interval, [&] { return stopping_ || task.requested_; });
    if (stopping_ || failure_.is_set()) return;
    task.requested_ = false;
    ++task.runs_begun_;
    lock.unlock();
    try {
      work();
    } catch (const StoreUnavailable&) {  // NOLINT(bugprone-empty-catch)
    } catch (...) {
      failure_.set(std::current_exception());
      on_failure_();
    }
    lock.lock();
    ++task.runs_ended_;
    ran_.notify_all();
    if (listener_) listener_();
  }
}

void PeriodicTasks::stop() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  lock.unlock();
  requested_.notify_all();
  ran_.notify_all();
  for (Task& task : tasks_) {
    if (task.thread_.joinable()) task.thread_.join();
  }
}

void PeriodicTasks::request(Task& task) {
  if (task.requested_.exchange(true)) return;
  // The lock puts this before the thread's look at the flag, or after the start of its wait.
  const std::scoped_lock lock(mutex_);
  requested_.notify_all();
}

void PeriodicTasks::run_and_wait(Task& task) {
  std::unique_lock lock(mutex_);
  const std::uint64_t needed = task.runs_begun_ + 1;
  task.requested_ = true;
  lock.unlock();
  requested_.notify_all();
  wait_until([&] { return task.runs_ended_ >= needed; });
}

void PeriodicTasks::wait_until(const std::function<bool()>& condition) {
  std::unique_lock lock(mutex_);
  for (; failure_.rethrow(), !condition(); ran_.wait(lock)) {
    if (stopping_) throw std::runtime_error("the frontier is closed");
  }
}

void PeriodicTasks::set_listener(std::function<void()> listener) {
  const std::scoped_lock lock(mutex_);
  listener_ = std::move(listener);
}

}  // namespace seine
