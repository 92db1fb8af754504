// The part of FilterStore that replaces its log by snapshots.
#include "app/redis/catalog.hpp"
#include "app/redis/filter_store.hpp"

namespace seine::resp {
namespace {

using namespace std::chrono_literals;

constexpr auto between_looks = 200ms;
constexpr auto after_failure = 30s;
// Snapshots leave this much of the disk to the log, whose failure would end the server.
constexpr std::uint64_t room_for_log = 32 << 20;
constexpr std::uint64_t least_gain = 1 << 20;

}  // namespace

void FilterStore::keep_house() {
  std::chrono::steady_clock::time_point next_try;
  while (true) {
    if (auto held = lock(); closed_.wait_for(held, between_looks, [&] { return closing_.load(); })) return;
    const std::uint64_t free_space = look_at_disk();
    if (std::chrono::steady_clock::now() < next_try || !is_worth_compacting(free_space)) continue;
    try {
      compact();
    } catch (const std::exception& error) {
      warn_(std::string("The filters' log goes on growing, since no snapshot was written: ") + error.what());
      next_try = std::chrono::steady_clock::now() + after_failure;
    }
  }
}

std::uint64_t FilterStore::look_at_disk() {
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

  try {
    for (const std::uint64_t id : ids) {
      if (closing_) return remove_unneeded(folder_, catalog_);
      if (auto record = save(id)) next.filters.push_back(std::move(*record));
      look_at_disk();
    }
  } catch (...) {
    remove_unneeded(folder_, catalog_);
    throw;
  }
  held.lock();
  const Batch reached = seal();
  held.unlock();
  log_->wait_for(reached);

  // From here on the disk may hold either catalog, so after a failure the files of both stay.
  catalog_.filters.insert(catalog_.filters.end(), next.filters.begin(), next.filters.end());
  write_catalog(folder_, next);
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
  remove_unneeded(folder_, catalog_);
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
