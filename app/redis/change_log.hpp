#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "app/redis/log_file.hpp"

namespace seine::resp {

// Makes batches durable on a thread of its own. All that arrive during one sync share the next.
// After a failure nothing more is written, since a sync that has failed cannot be tried again.
class ChangeLog {
 public:
  // Replays the log from the catalog's start first. The thread calls `progress` after each sync or failure.
  ChangeLog(std::filesystem::path folder, const Catalog&, const VisitBatch& replay,
            std::function<void()> progress);
  // Writes what is left.
  ~ChangeLog();

  // Callers of these three take turns.
  Batch last() const { return last_; }
  void append(std::string changes);
  // Begins a new file with an empty batch.
  void begin_file();

  // These two throw what made a write fail.
  Batch durable() const;
  void wait_for(Batch) const;

  // Of all that was replayed and appended.
  std::uint64_t bytes() const { return bytes_; }
  std::uint64_t syncs() const { return syncs_; }

 private:
  // A batch's changes, or nothing for the start of a file.
  using Entry = std::optional<std::string>;

  void enqueue(Entry);
  void keep_writing();
  Batch write(const std::vector<Entry>&, Batch synced);

  const std::filesystem::path folder_;
  const std::uint64_t secret_;
  const std::function<void()> progress_;
  Batch last_ = 0;
  std::atomic<std::uint64_t> bytes_ = 0;
  std::atomic<std::uint64_t> syncs_ = 0;
  std::unique_ptr<LogFile> file_;

  mutable std::mutex mutex_;  // guards this block
  mutable std::condition_variable changed_;
  std::vector<Entry> queue_;
  Batch durable_ = 0;
  std::exception_ptr failure_;
  bool closing_ = false;

  std::thread thread_;
};

}  // namespace seine::resp
