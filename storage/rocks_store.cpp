#include "storage/rocks_store.hpp"

#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/slice_transform.h>
#include <rocksdb/table.h>
#include <rocksdb/version.h>

#include <algorithm>
#include <boost/endian/conversion.hpp>
#include <mutex>
#include <vector>

#include "base/file.hpp"
#include "base/folder_lock.hpp"
#include "base/open_files.hpp"
#include "storage/commit_counter.hpp"

namespace seine {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t mebibyte = 1 << 20;
constexpr const char* manifest_key = "summary";
constexpr const char* commits_key = "commits";

// The two large tables are compacted apart, since one is written at random and the other in order.
enum Family { small_tables, url_table, queue_table };

Family family_of(Table table) {
  return table == Table::urls ? url_table : table == Table::queues ? queue_table : small_tables;
}

// The table's number, then the key in big-endian order, so that neighbouring numbers share a block.
class StoredKey {
 public:
  StoredKey(Table table, Key key) {
    bytes_[0] = static_cast<unsigned char>(table);
    boost::endian::store_big_u64(&bytes_[1], key.high);
    boost::endian::store_big_u64(&bytes_[9], key.low);
  }
  operator rocksdb::Slice() const { return {reinterpret_cast<const char*>(bytes_.data()), bytes_.size()}; }

  static Key key_of(rocksdb::Slice stored) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(stored.data());
    return {boost::endian::load_big_u64(bytes + 1), boost::endian::load_big_u64(bytes + 9)};
  }

 private:
  std::array<unsigned char, 17> bytes_{};
};

// Indexes and filters are cut into pieces and share the one cache, so memory does not grow with the crawl.
std::vector<rocksdb::ColumnFamilyDescriptor> families() {
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = rocksdb::NewLRUCache(64 * mebibyte, 3);
  table.cache_index_and_filter_blocks = true;
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  // Newer releases of RocksDB default to table formats that Debian 12's cannot read.
  table.format_version = 5;
  table.checksum = rocksdb::kXXH3;

  rocksdb::ColumnFamilyOptions queues;
  queues.write_buffer_size = 32 * mebibyte;
  queues.level_compaction_dynamic_level_bytes = true;
  queues.level0_file_num_compaction_trigger = 8;
  // With a hint for each table, an insert into the memtable searches on from the one before it.
  queues.memtable_insert_with_hint_prefix_extractor.reset(rocksdb::NewFixedPrefixTransform(1));
  // Most reads are of keys that the memtable lacks, and a small filter spares them the search.
  queues.memtable_whole_key_filtering = true;
  queues.memtable_prefix_bloom_size_ratio = 0.02;
  queues.compression = rocksdb::kLZ4Compression;
  queues.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));

  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  table.partition_filters = true;
  rocksdb::ColumnFamilyOptions small = queues;
  small.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));

  // A URL is looked up because the filter has seen it, so it is nearly always there.
  rocksdb::ColumnFamilyOptions urls = small;
  urls.optimize_filters_for_hits = true;
  urls.memtable_prefix_bloom_size_ratio = 0;

  // Most of a long queue waits for hours, and is read once.
  queues.bottommost_compression = rocksdb::kZSTD;
  queues.bottommost_compression_opts.level = 1;
  queues.bottommost_compression_opts.enabled = true;
  return {{rocksdb::kDefaultColumnFamilyName, small}, {"urls", urls}, {"queues", queues}};
}

std::size_t count_tables(const fs::path& folder) {
  if (!fs::exists(folder / "db")) return 0;
  const auto is_table = [](const fs::directory_entry& file) { return file.path().extension() == ".sst"; };
  return std::count_if(fs::directory_iterator(folder / "db"), fs::directory_iterator(), is_table);
}

// A writer leaves three quarters of the process's descriptors to others. A reader opens all tables at once
// if they fit, since a writer beside it may delete any that it has not opened.
int most_open_files(const fs::path& folder, bool write) {
  constexpr std::size_t left_by_a_reader = 32;
  constexpr std::size_t least = 20;  // RocksDB's own floor
  constexpr std::size_t most = 1 << 20;
  const std::size_t files = open_file_limit();
  if (!write && count_tables(folder) + left_by_a_reader <= files) return -1;
  return static_cast<int>(std::clamp(files / 4, least, most));
}

rocksdb::DBOptions database_options() {
  rocksdb::DBOptions options;
  options.create_if_missing = true;
  options.create_missing_column_families = true;
  options.max_total_wal_size = 64 * mebibyte;  // bounds what a restart replays
  options.allow_fallocate = false;             // a nearly full disk has no room to set aside
  options.allow_concurrent_memtable_write = false;
  options.max_file_opening_threads = 1;
  options.table_cache_numshardbits = 0;  // each shard would round its share of the open files up
  options.db_host_id = "";               // a folder that is passed on does not name the machine
  options.info_log_level = rocksdb::WARN_LEVEL;
  options.keep_log_file_num = 2;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

enum class Access { read, write, repair, salvage };

class RocksStore final : public Store {
 public:
  RocksStore(fs::path folder, Access access, rocksdb::Env* env = nullptr)
      : folder_(std::move(folder)), writes_(access == Access::write || access == Access::repair) {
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

    commits_ = std::stoull(read(small_tables, commits_key).value_or("0"));
    if (commits_ < acknowledged) {
      throw DamagedStore(folder_, "it ends at commit " + std::to_string(commits_) + " of " +
                                      std::to_string(*acknowledged) +
                                      ", so its write-ahead log is corrupt or it is an older copy");
    }
    if (access == Access::write) counter_.emplace(folder_).write(commits_);
  }
  // The tables have checksums that every read verifies, where damage to the log would pass for a crash.
  ~RocksStore() override {
    if (!writes_ || failure_) return;
    std::vector<rocksdb::ColumnFamilyHandle*> all;
    for (const auto& family : families_) all.push_back(family.get());
    db_->Flush({}, all).PermitUncheckedError();  // the log then still has it all
  }

  void verify_checksums() const { check(db_->VerifyChecksum(), "read"); }

  std::optional<std::string> manifest() const override { return read(small_tables, manifest_key); }

  std::optional<std::string> get(Table table, Key key) const override {
    return read(family_of(table), StoredKey(table, key));
  }

  std::vector<std::optional<std::string>> get_many(Table table, std::span<const Key> keys) const override {
    std::vector<StoredKey> stored;
    for (const Key key : keys) stored.emplace_back(table, key);
    const std::vector<rocksdb::Slice> slices(stored.begin(), stored.end());
    std::vector<rocksdb::PinnableSlice> found(keys.size());
    std::vector<rocksdb::Status> statuses(keys.size());
    db_->MultiGet({}, families_[family_of(table)].get(), keys.size(), slices.data(), found.data(),
                  statuses.data());
    std::vector<std::optional<std::string>> values(keys.size());
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (statuses[i].IsNotFound()) continue;
      check(statuses[i], "read");
      values[i] = found[i].ToString();
    }
    return values;
  }

  void scan(Table table, const Visitor& visit) const override {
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

  void commit(const Batch& batch, std::string_view manifest) override {
    if (const std::scoped_lock lock(mutex_); failure_) std::rethrow_exception(failure_);
    write_.Clear();
    for (std::size_t table = 0; table < table_count; ++table) add(static_cast<Table>(table), batch);
    check(write_.Put(manifest_key, manifest), "write");
    check(write_.Put(commits_key, std::to_string(++commits_)), "write");
    rocksdb::WriteOptions options;
    options.sync = true;
    check(db_->Write(options, &write_), "write");
    // A file that was deleted goes on taking writes.
    if (!fs::exists(folder_ / "db" / "CURRENT"))
      throw DamagedStore(folder_, "it was deleted or moved while it was in use");
    if (counter_) counter_->write(commits_);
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
    check(writes_ ? rocksdb::DB::Open(options, path, families(), &handles, &db)
                  : rocksdb::DB::OpenForReadOnly(options, path, families(), &handles, &db),
          "open");
    db_ = std::unique_ptr<rocksdb::DB>(std::move(db));  // NOLINT(performance-move-const-arg)
    for (rocksdb::ColumnFamilyHandle* handle : handles) families_.emplace_back(handle);
  }

  // In key order, so that the memtable's hints are good ones.
  void add(Table table, const Batch& batch) {
    std::vector<std::pair<Key, const std::optional<std::string>*>> sorted;
    sorted.reserve(batch[table].size());
    for (const auto& [key, value] : batch[table]) sorted.emplace_back(key, &value);
    std::sort(sorted.begin(), sorted.end(), [](const auto& a, const auto& b) { return a.first < b.first; });

    auto* family = families_[family_of(table)].get();
    for (const auto& [key, value] : sorted) {
      const StoredKey stored(table, key);
      check(*value ? write_.Put(family, stored, **value) : write_.Delete(family, stored), "write");
    }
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
    const std::scoped_lock lock(mutex_);
    if (!machines_fault && (status.IsCorruption() || status.IsInvalidArgument() || file_is_missing)) {
      failure_ = std::make_exception_ptr(DamagedStore(folder_, cause));
    } else {
      failure_ = std::make_exception_ptr(std::runtime_error(
          std::string("cannot ") + action + " the store in " + folder_.string() + ": " + cause));
    }
    std::rethrow_exception(failure_);
  }

  const fs::path folder_;
  const bool writes_;
  std::optional<FolderLock> lock_;
  std::optional<CommitCounter> counter_;
  std::uint64_t commits_ = 0;
  mutable std::mutex mutex_;  // guards `failure_`
  mutable std::exception_ptr failure_;
  std::unique_ptr<rocksdb::DB> db_;
  std::vector<std::unique_ptr<rocksdb::ColumnFamilyHandle>> families_;
  rocksdb::WriteBatch write_;  // kept for its memory, which the kernel would clear anew for each commit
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

std::unique_ptr<Store> open_rocks_store(const fs::path& folder, rocksdb::Env* env) {
  // Such a count is that of a store that was deleted whole.
  if (!fs::exists(folder) && CommitCounter::read(folder)) CommitCounter::remove(folder);
  make_folders(folder);
  return std::make_unique<RocksStore>(folder, Access::write, env);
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
