// The part of FilterStore that looks after its files, and replaces its log by snapshots.
#include <ctime>

#include "server/resp/catalog.hpp"
#include "server/resp/filter_store.hpp"

namespace seine::resp {
namespace {

using namespace std::chrono_literals;

constexpr auto check_interval = 200ms;
// Very many files are checked less often, so that it takes at most one part in so many of the time.
constexpr int rest_per_check = 100;
constexpr auto after_failure = 30s;
// Snapshots leave this much of the disk to the log, whose failure would end the server.
constexpr std::uint64_t room_for_log = 32 << 20;
constexpr std::uint64_t least_gain = 1 << 20;

// Of this thread. The clock on the wall would also count the time that it spends waiting for its turn.
std::chrono::nanoseconds processor_time() {
  timespec used{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
}

}  // namespace

void FilterStore::maintain() {
  using SteadyClock = std::chrono::steady_clock;
  SteadyClock::time_point next_try;
  SteadyClock::time_point next_check;
  while (true) {
    if (auto held = lock(); closed_.wait_for(held, check_interval, [&] { return closing_.load(); })) return;
    const std::uint64_t free_space = check_free_space();
    try {
      if (const auto began = SteadyClock::now(); began >= next_check) {
        const std::chrono::nanoseconds used = processor_time();
        check_files();
        next_check = began + rest_per_check * (processor_time() - used);
      }
      if (SteadyClock::now() >= next_try && is_worth_compacting(free_space)) compact();
    } catch (const std::exception& error) {
      if (log_->has_failed()) return;
      warn_(std::string("A snapshot of the filters failed, so their log keeps growing: ") + error.what());
      next_try = SteadyClock::now() + after_failure;
    }
  }
}

void FilterStore::check_files() {
  const std::scoped_lock watching(watching_);
  check_watched();
}

// This and the next need `watching_`.
void FilterStore::check_watched() {
  try {
    log_->check_file();
    for (const WatchedFile& file : watched_) file.check();
  } catch (const std::runtime_error&) {
    log_->fail(std::current_exception());
    throw;
  }
}

// Watches the files that the catalog needs, and removes the others.
void FilterStore::watch_and_remove_files() {
  try {
    log_->check_file();
    std::vector<WatchedFile> needed{WatchedFile(catalog_file(folder_))};
    for (const auto& file : list_snapshots(folder_, catalog_)) needed.emplace_back(file);
    for (const Batch first : log_->closed_files()) {
      if (first >= catalog_.log_start) needed.emplace_back(log_files(folder_).path({first}));
    }
    watched_ = std::move(needed);
  } catch (const std::runtime_error&) {
    log_->fail(std::current_exception());
    throw;
  }
  remove_unneeded(folder_, catalog_);
}

std::uint64_t FilterStore::check_free_space() {
  // A disk that cannot be asked counts as empty, and the log then finds out.
  std::error_code ignored;
  const std::uint64_t free_space = std::filesystem::space(folder_, ignored).available;
  disk_low_ = free_space < limits_.disk_reserve;
  return free_space;
}

bool FilterStore::is_worth_compacting(std::uint64_t free_space) const {
  const auto held = lock();
  const std::uint64_t gain = log_->bytes() - log_bytes_replaced_ + dropped_bytes_;
  if (gain < (disk_low_ ? least_gain : limits_.log_bytes)) return false;
  std::uint64_t cost = 0;
  for (const auto& [id, filter] : filters_)
    cost += filter->changed > filter->record.saved ? filter->memory() : 0;
  return gain >= cost && (cost == 0 || cost + room_for_log <= free_space);
}

void FilterStore::compact() {
  const std::scoped_lock only_one(compacting_);
  auto held = lock();
  Catalog next{.secret = catalog_.secret, .next_id = next_id_, .log_start = seal() + 1};
  log_->begin_file();
  const std::uint64_t log_bytes = log_->bytes();
  const std::uint64_t dropped_bytes = dropped_bytes_;
  std::vector<std::uint64_t> ids;
  for (const auto& [id, filter] : filters_) ids.push_back(id);
  held.unlock();
  log_->wait_for(next.log_start);

  const auto abandon = [&] {
    const std::scoped_lock watching(watching_);
    check_watched();
    watch_and_remove_files();
  };
  try {
    for (const std::uint64_t id : ids) {
      if (closing_) return abandon();
      log_->check_file();
      if (auto record = save(id)) next.filters.push_back(std::move(*record));
      check_free_space();
    }
  } catch (...) {
    abandon();
    throw;
  }
  held.lock();
  const Batch reached = seal();
  held.unlock();
  log_->wait_for(reached);

  const std::scoped_lock watching(watching_);
  check_watched();
  // From here on the disk may hold either catalog, so after a failure the files of both stay.
  catalog_.filters.insert(catalog_.filters.end(), next.filters.begin(), next.filters.end());
  try {
    write_catalog(folder_, next);
  } catch (...) {
    watch_and_remove_files();
    throw;
  }
  catalog_ = std::move(next);

  held.lock();
  for (const FilterRecord& record : catalog_.filters) {
    const auto found = filters_.find(record.id);
    if (found == filters_.end()) continue;
    found->second->record.saved = record.saved;
    found->second->record.saved_files = record.saved_files;
  }
  log_bytes_replaced_ = log_bytes;
  dropped_bytes_ -= dropped_bytes;
  held.unlock();
  watch_and_remove_files();
}

// Returns what the catalog is to say of the filter, or nothing if it has been dropped.
std::optional<FilterRecord> FilterStore::save(std::uint64_t id) {
  auto held = lock();
  const auto found = filters_.find(id);
  if (found == filters_.end()) return {};
  const std::shared_ptr<NamedFilter> filter = found->second;
  FilterRecord record = filter->record;
  if (filter->changed <= record.saved) return record;

  seal();
  const std::vector<const Filter*> parts = filter->parts();
  record.saved = filter->changed;
  record.saved_files = parts.size();
  if (record.type == FilterType::cuckoo) frozen_ = filter.get();
  held.unlock();

  std::exception_ptr failure;
  try {
    for (std::size_t part = 0; part < parts.size(); ++part)
      parts[part]->save(snapshot_file(folder_, record, part));
  } catch (...) {
    failure = std::current_exception();
  }
  held.lock();
  frozen_ = nullptr;
  held.unlock();
  progress_();
  if (failure) std::rethrow_exception(failure);
  return record;
}

}  // namespace seine::resp
