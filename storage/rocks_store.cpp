#include "storage/rocks_store.hpp"

#include <rocksdb/version.h>

#include <algorithm>
#include <future>
#include <mutex>
#include <shared_mutex>
#include <vector>

#include "base/failure_latch.hpp"
#include "base/file.hpp"
#include "base/folder_lock.hpp"
#include "storage/bulk_writer.hpp"
#include "storage/commit_counter.hpp"
#include "storage/pending_changes.hpp"
#include "storage/rocks_layout.hpp"

namespace seine {
namespace {

namespace fs = std::filesystem;

// A commit that changes so many URLs is written as tables at once. That takes a few more syncs.
constexpr std::size_t least_urls_in_bulk = 16'384;
// These three sort after every table's keys.
constexpr const char* manifest_key = "summary";
constexpr const char* commits_key = "commits";
constexpr const char* needed_commit_key = "needs";

enum class Access { read, write, repair, salvage };

// 1. A commit is one synced write of the manifest, the count of commits, and the batch as a pending commit.
// 2. Pending commits hide what the tables have. They move there in the background, in one atomic step, and
//    are erased afterwards. After a crash in between, the next opening has only to erase them.
// 3. A bulk commit goes straight into the tables, once nothing is pending.
// 4. The log and the list of tables are two files, and may be read at different times or damaged apart. So
//    tables that are added say which commit they end with, and the log says which of those it builds on.
class RocksStore final : public Store {
 public:
  RocksStore(fs::path folder, Access access, rocksdb::Env* env = nullptr,
             std::size_t most_pending_bytes = usual_pending_bytes)
      : folder_(std::move(folder)),
        most_pending_bytes_(most_pending_bytes),
        writes_(access == Access::write || access == Access::repair) {
    if (writes_) lock_.emplace(folder_);
    const bool checked = access == Access::read || access == Access::write;
    const auto acknowledged = checked ? CommitCounter::read(folder_) : std::optional<std::uint64_t>(0);
    if (acknowledged == CommitCounter::under_repair)
      throw DamagedStore(folder_, "a repair was begun but has not finished");
    // RocksDB would make a new database here, and delete the tables of the old one.
    if (!fs::exists(folder_ / "db" / "CURRENT") && (acknowledged > 0U || count_tables(folder_) > 0))
      throw DamagedStore(folder_, "db/CURRENT is missing");

    rocksdb::DBOptions options = database_options();
    if (env != nullptr) options.env = env;
    options.max_open_files = most_open_files(folder_, writes_);
    // A power cut may leave any bytes at the end of the log, and only the counter tells those from damage.
    if (!acknowledged) options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
    if (access == Access::salvage) options.paranoid_checks = false;
    open(options);

    commits_ = number_at(commits_key);
    const std::uint64_t ingested = number_at(StoredKey(ingested_commit, {}));
    if (access != Access::salvage && (ingested > commits_ || ingested < number_at(needed_commit_key)))
      throw DamagedStore(folder_, "its write-ahead log does not fit its tables");
    if (commits_ < acknowledged) {
      throw DamagedStore(folder_, "it ends at commit " + std::to_string(commits_) + " of " +
                                      std::to_string(*acknowledged) +
                                      ", so its write-ahead log is corrupt or it is an older copy");
    }
    read_pending(ingested, access == Access::salvage);
    if (writes_) bulk_.emplace(*db_, families_, folder_);
    if (access == Access::write) counter_.emplace(folder_).write(commits_);
  }
  // The tables have checksums that every read verifies, where damage to the log would pass for a crash.
  ~RocksStore() override {
    try {
      finish_moving();
      if (!writes_ || failure_.is_set()) return;
      move_into_tables(*pending_);
    } catch (const std::exception&) {
      return;  // the pending commits, or the log, then still have it all
    }
    std::vector<rocksdb::ColumnFamilyHandle*> all;
    for (const auto& family : families_) all.push_back(family.get());
    db_->Flush({}, all).PermitUncheckedError();
    reclaim_pending_space();
  }

  void verify_checksums() const { check(db_->VerifyChecksum(), "read"); }

  std::optional<std::string> manifest() const override { return read(small_tables, manifest_key); }

  std::optional<std::string> get(Table table, Key key) const override {
    std::optional<std::string> value;
    if (const std::shared_lock lock(pending_mutex_); find_pending(table, key, value)) return value;
    return read(family_of(table), StoredKey(table, key));
  }

  std::vector<std::optional<std::string>> get_many(Table table, std::span<const Key> keys) const override {
    std::vector<std::optional<std::string>> values(keys.size());
    std::vector<StoredKey> stored;
    std::vector<std::size_t> places;
    std::shared_lock lock(pending_mutex_);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (find_pending(table, keys[i], values[i])) continue;
      stored.emplace_back(table, keys[i]);
      places.push_back(i);
    }
    lock.unlock();
    if (stored.empty()) return values;
    const std::vector<rocksdb::Slice> slices(stored.begin(), stored.end());
    std::vector<rocksdb::PinnableSlice> found(stored.size());
    std::vector<rocksdb::Status> statuses(stored.size());
    db_->MultiGet({}, families_[family_of(table)].get(), stored.size(), slices.data(), found.data(),
                  statuses.data());
    for (std::size_t i = 0; i < stored.size(); ++i) {
      if (statuses[i].IsNotFound()) continue;
      check(statuses[i], "read");
      values[places[i]] = found[i].ToString();
    }
    return values;
  }

  // In key order. What is not pending when it begins is in the tables by then.
  void scan(Table table, const Visitor& visit) const override {
    std::shared_lock lock(pending_mutex_);
    const std::array<std::shared_ptr<const PendingChanges>, 2> kept{pending_, moving_};
    const std::vector<Change> newer = pending_->in_key_order(table);
    lock.unlock();
    std::vector<Change> changes;
    std::ranges::set_union(newer, kept[1]->in_key_order(table), std::back_inserter(changes), {}, &Change::key,
                           &Change::key);

    auto next = changes.begin();
    const auto visit_next = [&] {
      if (const Change& change = *next++; !change.erases()) visit(change.key, change.value);
    };
    scan_stored(table, [&](Key key, std::string_view value) {
      while (next != changes.end() && next->key < key) visit_next();
      next != changes.end() && next->key == key ? visit_next() : visit(key, value);
    });
    while (next != changes.end()) visit_next();
  }

  void commit(const Batch& batch, std::string_view manifest) override try {
    failure_.rethrow();
    ++commits_;
    const bool is_large = batch.size(Table::urls) >= least_urls_in_bulk ||
                          PendingChanges::encoded_size(batch) >= most_pending_bytes_ / 2;
    const bool in_bulk = is_large && bulk_.value().has_room();
    check(bulk_.value().note_commit(in_bulk), "write");
    in_bulk ? commit_in_bulk(batch, manifest) : commit_as_pending(batch, manifest);
    // A file that was deleted goes on taking writes.
    if (!fs::exists(folder_ / "db" / "CURRENT"))
      throw DamagedStore(folder_, "it was deleted or moved while it was in use");
    if (counter_) counter_->write(commits_);
  } catch (...) {
    failure_.set(std::current_exception());  // `pending_` may have half of it
    throw;
  }

  fs::path cache_folder() const override { return folder_; }

 private:
  void open(const rocksdb::DBOptions& options) {
    const std::string path = folder_ / "db";
    std::vector<rocksdb::ColumnFamilyHandle*> handles;
#if ROCKSDB_MAJOR >= 10
    std::unique_ptr<rocksdb::DB> db;
#else
    rocksdb::DB* db = nullptr;
#endif
    check(writes_ ? rocksdb::DB::Open(options, path, family_descriptors(), &handles, &db)
                  : rocksdb::DB::OpenForReadOnly(options, path, family_descriptors(), &handles, &db),
          "open");
    db_ = std::unique_ptr<rocksdb::DB>(std::move(db));  // NOLINT(performance-move-const-arg)
    for (rocksdb::ColumnFamilyHandle* handle : handles) families_.emplace_back(handle);
  }

  std::uint64_t number_at(rocksdb::Slice key) const {
    return std::stoull(read(small_tables, key).value_or("0"));
  }

  // Those up to `ingested` have only to be erased.
  void read_pending(std::uint64_t ingested, bool as_far_as_it_goes) try {
    scan_stored(pending_commits, [&](Key key, std::string_view commit) {
      pending_->add(key.high, std::string(key.high > ingested ? commit : ""));
    });
  } catch (const DamagedStore&) {
    if (!as_far_as_it_goes) throw;
  }

  // The caller locks. False if the tables have to be asked.
  bool find_pending(Table table, Key key, std::optional<std::string>& value) const {
    std::optional<Change> change = pending_->find(table, key);
    if (!change) change = moving_->find(table, key);
    if (change && !change->erases()) value = change->value;
    return change.has_value();
  }

  void commit_as_pending(const Batch& batch, std::string_view manifest) {
    std::string changes = PendingChanges::encode(batch);
    write_.Clear();
    if (!changes.empty()) check(write_.Put(StoredKey(pending_commits, {commits_, 0}), changes), "write");
    add_manifest(manifest, write_);
    if (std::exchange(last_was_bulk_, false))
      check(write_.Put(needed_commit_key, std::to_string(commits_ - 1)), "write");
    write_durably(write_);
    if (changes.empty()) return;
    std::unique_lock lock(pending_mutex_);
    pending_->add(commits_, std::move(changes));
    lock.unlock();
    if (pending_->bytes() >= most_pending_bytes_) start_moving();
  }

  void commit_in_bulk(const Batch& batch, std::string_view manifest) {
    if (!pending_->numbers().empty()) start_moving();
    finish_moving();
    add_changes([&](Table table) { return in_key_order(batch, table); }, bulk_.value());
    add_ingested(commits_);
    add_manifest(manifest, bulk_.value());
    check(bulk_.value().commit(), "write");
    last_was_bulk_ = true;
  }

  void start_moving() {
    finish_moving();
    auto fresh = std::make_shared<PendingChanges>();
    std::unique_lock lock(pending_mutex_);
    moving_ = std::exchange(pending_, std::move(fresh));
    lock.unlock();
    mover_ = std::async(std::launch::async, [this] {
      failure_.guard([&] { move_into_tables(*moving_); });
      std::shared_ptr<const PendingChanges> none = std::make_shared<PendingChanges>();
      const std::unique_lock moved(pending_mutex_);
      moving_.swap(none);
    });
  }

  // Throws what has kept them from getting there.
  void finish_moving() {
    if (mover_.valid()) mover_.get();
  }

  void move_into_tables(const PendingChanges& changes) {
    constexpr std::size_t least_bytes_in_bulk = 256 << 10;
    const auto in_order = [&](Table table) { return changes.in_key_order(table); };
    if (changes.numbers().empty()) return;
    rocksdb::WriteBatch write;
    if (changes.bytes() < least_bytes_in_bulk) {
      add_changes(in_order, write);
    } else {
      add_changes(in_order, bulk_.value());
      add_ingested(changes.numbers().back());
      check(bulk_.value().commit(), "write");
      check(write.Put(needed_commit_key, std::to_string(changes.numbers().back())), "write");
    }
    for (const std::uint64_t number : changes.numbers())
      check(write.Delete(StoredKey(pending_commits, {number, 0})), "write");
    write_durably(write);
  }

  // Erased commits would otherwise stay on the disk until the next run compacts them.
  void reclaim_pending_space() const {
    constexpr std::uint64_t least_worth_it = 4 << 20;
    const std::array<StoredKey, 2> keys{{{pending_commits, {}}, {pending_commits, {UINT64_MAX, 0}}}};
    const rocksdb::Range range(keys[0], keys[1]);
    const std::array<rocksdb::Slice, 2> ends{keys[0], keys[1]};
    std::uint64_t bytes = 0;
    if (db_->GetApproximateSizes(&range, 1, &bytes).ok() && bytes >= least_worth_it)
      db_->CompactRange({}, ends.data(), &ends[1]).PermitUncheckedError();
  }

  void add_changes(const auto& changes_to, auto& writer) const {
    for (std::size_t number = 0; number < table_count; ++number) {
      const auto table = static_cast<Table>(number);
      auto* family = families_[family_of(table)].get();
      for (const Change& change : changes_to(table)) {
        const StoredKey key(table, change.key);
        check(change.erases() ? writer.Delete(family, key) : writer.Put(family, key, change.value), "write");
      }
    }
  }

  void add_ingested(std::uint64_t commit) {
    check(bulk_.value().Put(families_[small_tables].get(), StoredKey(ingested_commit, {}),
                            std::to_string(commit)),
          "write");
  }

  void add_manifest(std::string_view manifest, auto& writer) const {
    check(writer.Put(families_[small_tables].get(), commits_key, std::to_string(commits_)), "write");
    check(writer.Put(families_[small_tables].get(), manifest_key, manifest), "write");
  }

  void write_durably(rocksdb::WriteBatch& batch) const {
    rocksdb::WriteOptions options;
    options.sync = true;
    check(db_->Write(options, &batch), "write");
  }

  void scan_stored(Table table, const Visitor& visit) const {
    const StoredKey after(static_cast<Table>(static_cast<int>(table) + 1), {});
    const rocksdb::Slice end = after;
    rocksdb::ReadOptions options;
    options.fill_cache = false;
    options.iterate_upper_bound = &end;
    const std::unique_ptr<rocksdb::Iterator> row(
        db_->NewIterator(options, families_[family_of(table)].get()));
    for (row->Seek(StoredKey(table, {})); row->Valid(); row->Next()) {
      visit(StoredKey::key_of(row->key()), row->value().ToStringView());
    }
    check(row->status(), "read");
  }

  std::optional<std::string> read(Family family, rocksdb::Slice key) const {
    std::string value;
    const rocksdb::Status status = db_->Get({}, families_[family].get(), key, &value);
    if (status.IsNotFound()) return {};
    check(status, "read");
    return value;
  }

  void check(const rocksdb::Status& status, const char* action) const {
    if (status.ok()) return;
    const std::string cause = status.ToString();
    // RocksDB calls a table that it could not open corrupt, whatever the reason.
    const bool machines_fault = cause.find("Too many open files") != std::string::npos ||
                                cause.find("Permission denied") != std::string::npos;
    const bool file_is_missing = cause.find("No such file") != std::string::npos;
    failure_.guard([&] {
      if (!machines_fault && (status.IsCorruption() || status.IsInvalidArgument() || file_is_missing))
        throw DamagedStore(folder_, cause);
      throw std::runtime_error(std::string("cannot ") + action + " the store in " + folder_.string() + ": " +
                               cause);
    });
  }

  const fs::path folder_;
  const std::size_t most_pending_bytes_;
  const bool writes_;
  std::optional<FolderLock> lock_;
  std::optional<CommitCounter> counter_;
  std::uint64_t commits_ = 0;
  bool last_was_bulk_ = false;
  mutable FailureLatch failure_;
  std::unique_ptr<rocksdb::DB> db_;
  std::vector<std::unique_ptr<rocksdb::ColumnFamilyHandle>> families_;
  std::optional<BulkWriter> bulk_;  // if it writes
  rocksdb::WriteBatch write_;       // kept for its memory, which the kernel would clear anew for each commit

  // Only the committing thread changes `pending_`, so it reads that without the lock.
  mutable std::shared_mutex pending_mutex_;
  std::shared_ptr<PendingChanges> pending_ = std::make_shared<PendingChanges>();
  std::shared_ptr<const PendingChanges> moving_ = std::make_shared<PendingChanges>();  // older
  std::future<void> mover_;
};

// Changes whenever the writer adds or retires a file.
std::uintmax_t manifest_bytes(const fs::path& folder) {
  std::uintmax_t bytes = 0;
  std::error_code gone;
  for (const auto& file : fs::directory_iterator(folder / "db", gone)) {
    if (file.path().filename().string().starts_with("MANIFEST")) bytes += file.file_size(gone);
  }
  return bytes;
}

void make_folders(const fs::path& folder) {
  fs::create_directories(folder / "db");
  sync_folder(folder);
  sync_folder(folder / "..");
}

}  // namespace

std::unique_ptr<Store> open_rocks_store(const fs::path& folder, rocksdb::Env* env,
                                        std::size_t most_pending_bytes) {
  // Such a count is that of a store that was deleted whole.
  if (!fs::exists(folder) && CommitCounter::read(folder)) CommitCounter::remove(folder);
  make_folders(folder);
  return std::make_unique<RocksStore>(folder, Access::write, env, most_pending_bytes);
}

std::unique_ptr<const Store> read_rocks_store(const fs::path& folder) {
  // The writer may retire a file between our reading the list of files and opening them. Opening then
  // fails, or misses the newest commits. Once open, the files stay readable.
  constexpr int attempts = 10;
  for (int attempt = 1;; ++attempt) {
    const std::uintmax_t before = manifest_bytes(folder);
    try {
      auto store = std::make_unique<RocksStore>(folder, Access::read);
      if (manifest_bytes(folder) == before || attempt >= attempts / 2) return store;
    } catch (const std::runtime_error&) {
      if (attempt == attempts) throw;
    }
  }
}

// A store that has lost files is one too, so that opening it tells of the damage.
bool has_rocks_store(const fs::path& folder) {
  return fs::exists(folder / "db" / "CURRENT") ||
         (fs::exists(folder) && (CommitCounter::read(folder) > 0U || count_tables(folder) > 0));
}

StoreRepair::StoreRepair(fs::path folder) : folder_(std::move(folder)) {
  make_folders(folder_);
  {
    const FolderLock nobody_writes(folder_);
    CommitCounter::mark_under_repair(folder_);
  }
  try {
    auto store = std::make_unique<RocksStore>(folder_, Access::repair);
    store->verify_checksums();
    store_ = std::move(store);
    return;
  } catch (const DamagedStore& error) {
    damage_ = error.what();
  }
  fs::remove_all(damaged_folder());
  fs::create_directory(damaged_folder());
  fs::rename(folder_ / "db", damaged_folder() / "db");
  make_folders(folder_);
  store_ = std::make_unique<RocksStore>(folder_, Access::repair);
}

std::unique_ptr<const Store> StoreRepair::open_damaged() const try {
  if (!has_rocks_store(damaged_folder())) return nullptr;
  return std::make_unique<RocksStore>(damaged_folder(), Access::salvage);
} catch (const DamagedStore&) {
  return nullptr;
}

void StoreRepair::finish() {
  store_.reset();
  CommitCounter::remove(folder_);
}

}  // namespace seine
