#include "server/resp/filter_store.hpp"

#include <algorithm>
#include <utility>

#include "base/file.hpp"
#include "base/quantities.hpp"
#include "base/random.hpp"
#include "server/resp/catalog.hpp"
#include "storage/codec.hpp"

namespace seine::resp {
namespace {

constexpr std::uint64_t any_memory = UINT64_MAX / 2;

void append_hash(std::string& hashes, const Hash128& hash) {
  hashes.append(reinterpret_cast<const char*>(&hash), sizeof hash);
}

}  // namespace

FilterStore::FilterStore(const std::filesystem::path& folder, StoreLimits limits,
                         std::function<void()> progress, Warn warn)
    : folder_(create_folders(folder)),
      limits_(limits),
      progress_(std::move(progress)),
      warn_(std::move(warn)),
      folder_lock_(folder_),
      catalog_(open_catalog(folder_)),
      next_id_(catalog_.next_id) {
  for (const FilterRecord& record : catalog_.filters) enter(NamedFilter::open(record, folder_));
  const auto replay_batch = [this](Batch batch, std::string_view changes) {
    Change change;
    for (Decoder decoder(changes); decoder.remaining() > 0; replay(batch, change)) decoder(change);
  };
  log_ = std::make_unique<ChangeLog>(folder_, catalog_, replay_batch, progress_);
  for (const auto& [id, filter] : filters_) {
    if (filter->record.saved > log_->last())
      refuse_as_lost(catalog_file(folder_), "is ahead of its log, which is cut short");
    filter->skipped_logged = filter->record.skipped;
  }
  // A killed process may have left its last catalog's name unsynced. Opening the log has synced it.
  watch_and_remove_files();
  check_free_space();
  maintainer_ = std::thread([this] { maintain(); });
}

// NOLINTNEXTLINE(bugprone-exception-escape): only without memory for a few bytes.
FilterStore::~FilterStore() {
  std::unique_lock held = lock();
  closing_ = true;
  log_skip_counts();
  seal();
  held.unlock();
  closed_.notify_all();
  maintainer_.join();
}

NamedFilter* FilterStore::find(std::uint32_t database, std::string_view name) const {
  const auto found = names(database).find(name);
  return found == names(database).end() ? nullptr : found->second;
}

FilterReport FilterStore::report(const NamedFilter& filter) const {
  FilterReport whole{.record = filter.record,
                     .outlook = filter.outlook(limits_.memory - std::min(memory_, limits_.memory))};
  for (const LayerStats& layer : filter.layers()) {
    whole.capacity += layer.capacity;
    ++whole.layers;
    whole.bytes += layer.bytes;
    whole.error_rate += (1 - whole.error_rate) * layer.error_rate;
  }
  return whole;
}

StoreReport FilterStore::report() {
  auto held = lock();
  StoreReport whole{.memory = memory_, .memory_limit = limits_.memory};
  for (const auto& [id, filter] : filters_) whole.filters.push_back(report(*filter));
  log_skip_counts();
  const Batch counted = seal();
  held.unlock();
  if (!log_->has_failed()) log_->wait_for(counted);
  return whole;
}

NamedFilter& FilterStore::create(FilterRecord record) {
  require_disk();
  if (record.name.size() > longest_key)
    throw Refusal("ERR a key can have at most " + show_count(longest_key) + " bytes");
  if (filters_.size() >= limits_.filters)
    throw Refusal("ERR there can be at most " + show_counted(limits_.filters, "filter") +
                  ": raise --redis-filters");
  record.id = next_id_;
  record.seed = random_word();
  std::shared_ptr<NamedFilter> filter;
  try {
    if (memory_ + NamedFilter::memory_for(record) > limits_.memory) throw Refusal(memory_refusal());
    filter = NamedFilter::open(record, folder_);
  } catch (const std::invalid_argument& error) {
    throw Refusal(std::string("ERR ") + error.what());
  } catch (const OutOfMemory& error) {
    throw Refusal(std::string("OOM ") + error.what());
  }
  note(Change::Kind::create, *filter).created = record;
  return enter(std::move(filter));
}

std::span<const Outcome> FilterStore::add(NamedFilter& filter, std::span<const std::string_view> items,
                                          Adding adding) {
  require_disk();
  hashes_.resize(items.size());
  for (std::size_t i = 0; i < items.size(); ++i) hashes_[i] = filter.hash(items[i]);
  add_hashes(filter, adding, limits_.memory - std::min(memory_, limits_.memory));
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (outcomes_[i] == Outcome::seen) ++filter.record.skipped;
    if (outcomes_[i] != Outcome::added) continue;
    ++filter.record.accepted;
    append_hash(note(Change::Kind::add, filter).hashes, hashes_[i]);
  }
  return outcomes_;
}

bool FilterStore::erase(NamedFilter& filter, std::string_view item) {
  require_disk();
  const Hash128 hash = filter.hash(item);
  if (!filter.erase(hash)) return false;
  ++filter.record.erased;
  append_hash(note(Change::Kind::erase, filter).hashes, hash);
  return true;
}

void FilterStore::drop(NamedFilter& filter) {
  note(Change::Kind::drop, filter);
  remove(filter);
}

Batch FilterStore::seal(Writer writer) {
  close_change();
  if (!batch_.empty()) log_->append(std::exchange(batch_, {}), writer);
  return log_->last();
}

std::string FilterStore::memory_refusal() const {
  return "OOM the filters can use at most " + show_bytes(limits_.memory) + " together: raise --redis-memory";
}

NamedFilter& FilterStore::enter(std::shared_ptr<NamedFilter> filter) {
  const FilterRecord& record = filter->record;
  names_.at(record.database)[record.name] = filter.get();
  next_id_ = std::max(next_id_, record.id + 1);
  memory_ += filter->memory();
  return *(filters_[record.id] = std::move(filter));
}

void FilterStore::remove(NamedFilter& filter) {
  memory_ -= filter.memory();
  if (filter.record.saved_files > 0) dropped_bytes_ += filter.memory();
  names_.at(filter.record.database).erase(filter.record.name);
  filters_.erase(std::uint64_t{filter.record.id});
}

void FilterStore::add_hashes(NamedFilter& filter, Adding adding, std::uint64_t spare) {
  const std::uint64_t before = filter.memory();
  outcomes_.resize(hashes_.size());
  filter.add(hashes_, adding, spare, outcomes_.data());
  memory_ += filter.memory() - before;
}

void FilterStore::require_disk() const {
  if (disk_low_)
    throw Refusal("MISCONF the disk is nearly full: only reading and DEL work until there is room");
}

Change& FilterStore::note(Change::Kind kind, NamedFilter& filter) {
  if (change_.kind != kind || change_.filter != filter.record.id) {
    close_change();
    change_.kind = kind;
    change_.filter = filter.record.id;
    filter.changed = log_->last() + 1;
  }
  change_.skipped = filter.skipped_logged = filter.record.skipped;
  return change_;
}

void FilterStore::log_skip_counts() {
  for (const auto& [id, filter] : filters_) {
    if (filter->skipped_logged != filter->record.skipped) note(Change::Kind::add, *filter);
  }
}

void FilterStore::close_change() {
  if (change_.kind != Change::Kind::none) Encoder(batch_).framed(std::exchange(change_, {}));
}

void FilterStore::replay(Batch batch, const Change& change) {
  if (change.kind == Change::Kind::create) enter(NamedFilter::open(change.created, folder_));
  // A filter that was dropped while the snapshots were taken is in none.
  const auto found = filters_.find(change.filter);
  if (found == filters_.end() || batch <= found->second->record.saved) return;
  NamedFilter& filter = *found->second;
  filter.changed = batch;
  filter.record.skipped = std::max(filter.record.skipped, change.skipped);
  hashes_.resize(change.hashes.size() / sizeof(Hash128));
  change.hashes.copy(reinterpret_cast<char*>(hashes_.data()), hashes_.size() * sizeof(Hash128));

  if (change.kind == Change::Kind::drop) {
    remove(filter);
  } else if (change.kind == Change::Kind::erase) {
    for (const Hash128 hash : hashes_) filter.erase(hash);
    filter.record.erased += hashes_.size();
  } else if (change.kind == Change::Kind::add) {
    add_hashes(filter, Adding::replayed, any_memory);
    if (std::ranges::any_of(outcomes_, is_refusal))
      throw OutOfMemory("the filters in " + folder_.string() + " do not fit in memory");
    filter.record.accepted += hashes_.size();
  }
}

}  // namespace seine::resp
