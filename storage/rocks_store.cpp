#include "storage/rocks_store.hpp"

#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/slice_transform.h>
#include <rocksdb/table.h>
#include <rocksdb/version.h>

#include <algorithm>
#include <boost/endian/conversion.hpp>
#include <vector>

#include "storage/append_file.hpp"
#include "storage/folder_lock.hpp"

namespace seine {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t mebibyte = 1 << 20;
constexpr const char* summary_key = "summary";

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
  table.checksum = rocksdb::kXXH3;

  rocksdb::ColumnFamilyOptions queues;
  queues.write_buffer_size = 32 * mebibyte;
  queues.level_compaction_dynamic_level_bytes = true;
  queues.level0_file_num_compaction_trigger = 8;
  // With a hint for each table, an insert into the memtable searches on from the one before it.
  queues.memtable_insert_with_hint_prefix_extractor.reset(rocksdb::NewFixedPrefixTransform(1));
  queues.compression = rocksdb::kLZ4Compression;
  queues.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));

  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  table.partition_filters = true;
  rocksdb::ColumnFamilyOptions small = queues;
  small.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));

  // A URL is looked up because the filter has seen it, so it is nearly always there.
  rocksdb::ColumnFamilyOptions urls = small;
  urls.optimize_filters_for_hits = true;

  // Most of a long queue waits for hours, and is read once.
  queues.bottommost_compression = rocksdb::kZSTD;
  queues.bottommost_compression_opts.level = 1;
  queues.bottommost_compression_opts.enabled = true;
  return {{rocksdb::kDefaultColumnFamilyName, small}, {"urls", urls}, {"queues", queues}};
}

rocksdb::DBOptions database_options() {
  rocksdb::DBOptions options;
  options.create_if_missing = true;
  options.create_missing_column_families = true;
  options.max_total_wal_size = 64 * mebibyte;  // bounds what a restart replays
  options.allow_fallocate = false;             // a nearly full disk has no room to set aside
  options.allow_concurrent_memtable_write = false;
  options.max_file_opening_threads = 1;
  options.db_host_id = "";  // a folder that is passed on does not name the machine
  options.info_log_level = rocksdb::WARN_LEVEL;
  options.keep_log_file_num = 2;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

class RocksStore final : public Store {
 public:
  RocksStore(fs::path folder, bool write, rocksdb::Env* env) : folder_(std::move(folder)) {
    if (write) lock_.emplace(folder_);
    rocksdb::DBOptions options = database_options();
    if (env != nullptr) options.env = env;
    const std::string path = folder_ / "db";
#if ROCKSDB_MAJOR >= 10
    std::unique_ptr<rocksdb::DB> db;
#else
    rocksdb::DB* db = nullptr;
#endif
    check(write ? rocksdb::DB::Open(options, path, families(), &families_, &db)
                : rocksdb::DB::OpenForReadOnly(options, path, families(), &families_, &db),
          "open");
    db_ = std::unique_ptr<rocksdb::DB>(std::move(db));  // NOLINT(performance-move-const-arg)
  }
  ~RocksStore() override {
    for (auto* family : families_) db_->DestroyColumnFamilyHandle(family);
  }

  std::optional<std::string> summary() const override { return read(small_tables, summary_key); }

  std::optional<std::string> get(Table table, Key key) const override {
    return read(family_of(table), StoredKey(table, key));
  }

  void scan(Table table, const Visitor& visit) const override {
    const StoredKey after(static_cast<Table>(static_cast<int>(table) + 1), {});
    const rocksdb::Slice end = after;
    rocksdb::ReadOptions options;
    options.fill_cache = false;
    options.iterate_upper_bound = &end;
    const std::unique_ptr<rocksdb::Iterator> row(db_->NewIterator(options, families_[family_of(table)]));
    for (row->Seek(StoredKey(table, {})); row->Valid(); row->Next()) {
      visit(StoredKey::key_of(row->key()), row->value().ToStringView());
    }
    check(row->status(), "read");
  }

  void commit(const Batch& batch, std::string_view summary) override {
    write_.Clear();
    for (std::size_t table = 0; table < table_count; ++table) add(static_cast<Table>(table), batch);
    check(write_.Put(summary_key, summary), "write");
    rocksdb::WriteOptions options;
    options.sync = true;
    check(db_->Write(options, &write_), "write");
  }

  fs::path cache_folder() const override { return folder_; }

 private:
  // In key order, so that the memtable's hints are good ones.
  void add(Table table, const Batch& batch) {
    std::vector<std::pair<Key, const std::optional<std::string>*>> sorted;
    sorted.reserve(batch[table].size());
    for (const auto& [key, value] : batch[table]) sorted.emplace_back(key, &value);
    std::sort(sorted.begin(), sorted.end(), [](const auto& a, const auto& b) { return a.first < b.first; });

    auto* family = families_[family_of(table)];
    for (const auto& [key, value] : sorted) {
      const StoredKey stored(table, key);
      check(*value ? write_.Put(family, stored, **value) : write_.Delete(family, stored), "write");
    }
  }

  std::optional<std::string> read(Family family, rocksdb::Slice key) const {
    std::string value;
    const rocksdb::Status status = db_->Get({}, families_[family], key, &value);
    if (status.IsNotFound()) return {};
    check(status, "read");
    return value;
  }

  void check(const rocksdb::Status& status, const char* action) const {
    if (status.ok()) return;
    throw std::runtime_error(std::string("cannot ") + action + " the store in " + folder_.string() + ": " +
                             status.ToString());
  }

  fs::path folder_;
  std::optional<FolderLock> lock_;
  std::unique_ptr<rocksdb::DB> db_;
  std::vector<rocksdb::ColumnFamilyHandle*> families_;
  rocksdb::WriteBatch write_;  // kept for its memory, which the kernel would clear anew for each commit
};

// Changes whenever the writer adds or retires a file.
std::uintmax_t manifest_bytes(const fs::path& folder) {
  std::uintmax_t bytes = 0;
  std::error_code gone;
  for (const auto& file : fs::directory_iterator(folder / "db")) {
    if (file.path().filename().string().starts_with("MANIFEST")) bytes += file.file_size(gone);
  }
  return bytes;
}

}  // namespace

std::unique_ptr<Store> open_rocks_store(const fs::path& folder, rocksdb::Env* env) {
  fs::create_directories(folder / "db");
  sync_folder(folder);
  sync_folder(folder / "..");
  return std::make_unique<RocksStore>(folder, true, env);
}

std::unique_ptr<const Store> read_rocks_store(const fs::path& folder) {
  // The writer may retire a file between our reading the list of files and opening them. Opening then
  // fails, or misses the newest commits. Once open, the files stay readable.
  constexpr int attempts = 10;
  for (int attempt = 1;; ++attempt) {
    const std::uintmax_t before = manifest_bytes(folder);
    try {
      auto store = std::make_unique<RocksStore>(folder, false, nullptr);
      if (manifest_bytes(folder) == before || attempt >= attempts / 2) return store;
    } catch (const std::runtime_error&) {
      if (attempt == attempts) throw;
    }
  }
}

bool has_rocks_store(const fs::path& folder) { return fs::exists(folder / "db" / "CURRENT"); }

}  // namespace seine
