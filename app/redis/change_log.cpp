#include "app/redis/change_log.hpp"

#include <utility>

#include "app/redis/catalog.hpp"

namespace seine::resp {
namespace {

constexpr std::size_t frame_bytes = 32;

}  // namespace

ChangeLog::ChangeLog(std::filesystem::path folder, const Catalog& catalog, const VisitBatch& replay,
                     std::function<void()> progress)
    : folder_(std::move(folder)), secret_(catalog.secret), progress_(std::move(progress)) {
  Batch newest = catalog.log_start;
  if (newest > 1 && !std::filesystem::exists(log_file(folder_, newest)))
    throw std::runtime_error(log_file(folder_, newest).string() +
                             " is missing: restore its folder from a copy");
  LogEnd end{newest};
  for (const Batch first : list_logs(folder_)) {
    if (first < catalog.log_start) continue;
    if (first != end.next) {
      throw std::runtime_error("the changes before " + log_file(folder_, first).string() +
                               " are damaged or missing: restore its folder from a copy");
    }
    newest = first;
    end = read_log(log_file(folder_, first), first, secret_, replay);
    bytes_ += end.length;
  }
  file_ = std::make_unique<LogFile>(log_file(folder_, newest), end.length);
  durable_ = last_ = end.next - 1;
  thread_ = std::thread([this] { keep_writing(); });
}

ChangeLog::~ChangeLog() {
  std::unique_lock lock(mutex_);
  closing_ = true;
  lock.unlock();
  changed_.notify_all();
  thread_.join();
}

void ChangeLog::append(std::string changes) {
  bytes_ += frame_bytes + changes.size();
  enqueue(std::move(changes));
  ++last_;
}

void ChangeLog::begin_file() {
  enqueue(std::nullopt);
  // Whoever waits for this empty batch knows that the file is there.
  append({});
}

void ChangeLog::enqueue(Entry entry) {
  std::unique_lock lock(mutex_);
  queue_.push_back(std::move(entry));
  lock.unlock();
  changed_.notify_all();
}

Batch ChangeLog::durable() const {
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  return durable_;
}

void ChangeLog::wait_for(Batch batch) const {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return failure_ || durable_ >= batch; });
  if (failure_) std::rethrow_exception(failure_);
}

void ChangeLog::keep_writing() {
  std::unique_lock lock(mutex_);
  while (!failure_) {
    changed_.wait(lock, [&] { return closing_ || !queue_.empty(); });
    if (queue_.empty()) return;
    const std::vector<Entry> entries = std::exchange(queue_, {});
    const Batch synced = durable_;
    lock.unlock();
    try {
      const Batch written = write(entries, synced);
      lock.lock();
      durable_ = written;
    } catch (...) {
      lock.lock();
      failure_ = std::current_exception();
    }
    lock.unlock();
    changed_.notify_all();
    progress_();
    lock.lock();
  }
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
      file_ = std::make_unique<LogFile>(log_file(folder_, batch + 1), 0);
    }
  }
  flush();
  return batch;
}

}  // namespace seine::resp
