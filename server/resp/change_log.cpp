#include "server/resp/change_log.hpp"

#include <utility>

#include "server/resp/catalog.hpp"

namespace seine::resp {

ChangeLog::ChangeLog(const std::filesystem::path& folder, const Catalog& catalog, const VisitBatch& replay,
                     std::function<void()> progress)
    : names_(log_files(folder)), secret_(catalog.secret), progress_(std::move(progress)) {
  LogEnd end{catalog.log_start};
  if (!std::filesystem::exists(names_.path({end.next})))
    refuse_as_lost(names_.path({end.next}), "is missing");
  for (const Batch first : names_.list()) {
    if (first < catalog.log_start) continue;
    if (first != end.next)
      refuse_as_lost(names_.path({first}), "follows changes that are damaged or missing");
    files_.push_back(first);
    end = read_log(names_.path({first}), first, secret_, replay);
    bytes_ += end.length;
  }
  file_ = std::make_unique<LogFile>(names_.path({files_.back()}), end.length);
  durable_ = last_ = end.next - 1;
  thread_ = std::thread([this] { keep_writing(); });
}

ChangeLog::~ChangeLog() {
  std::unique_lock lock(mutex_);
  closing_ = true;
  lock.unlock();
  queued_.notify_one();
  thread_.join();
}

void ChangeLog::append(std::string changes, Writer writer) {
  bytes_ += frame_bytes + changes.size();
  enqueue(std::move(changes), writer);
  ++last_;
}

void ChangeLog::begin_file() {
  enqueue(std::nullopt, Writer::log_thread);
  // Whoever waits for this empty batch knows that the file is there.
  append({}, Writer::log_thread);
}

void ChangeLog::enqueue(Entry entry, Writer writer) {
  std::unique_lock lock(mutex_);
  queue_.push_back(std::move(entry));
  lock.unlock();
  if (writer == Writer::log_thread) queued_.notify_one();
}

void ChangeLog::fail(std::exception_ptr failure) {
  std::unique_lock lock(mutex_);
  if (!failure_) failure_ = std::move(failure);
  lock.unlock();
  written_.notify_all();
  progress_();
}

bool ChangeLog::has_failed() const {
  const std::scoped_lock lock(mutex_);
  return failure_ != nullptr;
}

void ChangeLog::check_file() const {
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  if (!writing_) file_->check_untouched();
}

Batch ChangeLog::durable() const {
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  return durable_;
}

void ChangeLog::wait_for(Batch batch) {
  std::unique_lock lock(mutex_);
  while (!failure_ && durable_ < batch) writing_ ? written_.wait(lock) : write_queue(lock);
  if (!queue_.empty()) queued_.notify_one();
  if (failure_) std::rethrow_exception(failure_);
}

std::vector<Batch> ChangeLog::closed_files() const {
  const std::scoped_lock lock(mutex_);
  return {files_.begin(), files_.end() - 1};
}

void ChangeLog::keep_writing() {
  std::unique_lock lock(mutex_);
  while (true) {
    queued_.wait(lock, [&] { return !writing_ && (closing_ || !queue_.empty()); });
    if (failure_ || queue_.empty()) return;
    write_queue(lock);
  }
}

void ChangeLog::write_queue(std::unique_lock<std::mutex>& lock) {
  const std::vector<Entry> entries = std::exchange(queue_, {});
  Batch durable = durable_;
  std::exception_ptr failure;
  writing_ = true;
  lock.unlock();
  try {
    durable = write(entries, durable);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  durable_ = durable;
  if (!failure_) failure_ = failure;
  writing_ = false;
  lock.unlock();
  written_.notify_all();
  progress_();
  lock.lock();
}

Batch ChangeLog::write(const std::vector<Entry>& entries, Batch synced) {
  Batch batch = synced;
  std::string frames;
  const auto flush = [&] {
    if (frames.empty()) return;
    file_->append(std::exchange(frames, {}));
    ++syncs_;
  };
  for (const Entry& entry : entries) {
    if (entry) {
      append_frame(frames, ++batch, synced, *entry, secret_);
    } else {
      flush();
      // In a folder that has been replaced, the new file could take the place of one that is needed.
      file_->check_untouched();
      file_ = std::make_unique<LogFile>(names_.path({batch + 1}), 0);
      const std::scoped_lock lock(mutex_);
      files_.push_back(batch + 1);
    }
  }
  flush();
  return batch;
}

}  // namespace seine::resp
