#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "server/resp/log_file.hpp"
#include "storage/numbered_files.hpp"

namespace seine::resp {

// Who writes a batch. Waking the log's thread and being woken by it costs about as much as a quick sync.
enum class Writer {
  log_thread,
  caller,  // who promises to call `wait_for`
};

// Makes batches durable. All that arrive during one sync share the next.
// After a failure nothing more is written, since a sync that has failed cannot be tried again.
class ChangeLog {
 public:
  // Replays the log from the catalog's start first. `progress` is called after each sync or failure.
  ChangeLog(const std::filesystem::path& folder, const Catalog&, const VisitBatch& replay,
            std::function<void()> progress);
  // Writes what is left.
  ~ChangeLog();

  // Callers of these three take turns.
  Batch last() const { return last_; }
  void append(std::string changes, Writer);
  // Begins a new file with an empty batch.
  void begin_file();

  // Ends the log as a failed write does.
  void fail(std::exception_ptr);
  bool has_failed() const;

  // These three throw what made a write fail.
  Batch durable() const;
  // Does the writing itself unless another thread is at it.
  void wait_for(Batch);
  // Also if another program has touched the open file, which each write checks by itself.
  void check_file() const;

  // The first batch of each file before the open one, since the catalog that it was opened with.
  std::vector<Batch> closed_files() const;
  // Of all that was replayed and appended.
  std::uint64_t bytes() const { return bytes_; }
  std::uint64_t syncs() const { return syncs_; }

 private:
  // A batch's changes, or nothing for the start of a file.
  using Entry = std::optional<std::string>;

  void enqueue(Entry, Writer);
  void keep_writing();
  void write_queue(std::unique_lock<std::mutex>&);
  Batch write(const std::vector<Entry>&, Batch synced);

  const NumberedFiles names_;
  const std::uint64_t secret_;
  const std::function<void()> progress_;
  Batch last_ = 0;
  std::atomic<std::uint64_t> bytes_ = 0;
  std::atomic<std::uint64_t> syncs_ = 0;
  std::unique_ptr<LogFile> file_;  // belongs to the thread that has set `writing_`

  mutable std::mutex mutex_;  // guards this block
  std::condition_variable queued_;
  std::condition_variable written_;
  std::vector<Entry> queue_;
  std::vector<Batch> files_;  // the first batch of each, with the open one last
  Batch durable_ = 0;
  std::exception_ptr failure_;
  bool writing_ = false;
  bool closing_ = false;

  std::thread thread_;
};

}  // namespace seine::resp
