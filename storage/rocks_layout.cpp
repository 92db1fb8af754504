#include "storage/rocks_layout.hpp"

#include <rocksdb/cache.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>

#include <algorithm>

#include "base/open_files.hpp"

namespace seine {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t mebibyte = 1 << 20;

}  // namespace

CompactionTriggers compaction_triggers() {
  const int in_bulk = static_cast<int>(std::clamp<std::size_t>(open_file_limit() / 24, 4, 192));
  return {std::min(in_bulk, 12), in_bulk, 2 * in_bulk};
}

// Indexes and filters are cut into pieces and share the one cache, so memory does not grow with the crawl.
std::vector<rocksdb::ColumnFamilyDescriptor> family_descriptors() {
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = rocksdb::NewLRUCache(64 * mebibyte, 3);
  table.cache_index_and_filter_blocks = true;
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  // Newer releases of RocksDB default to table formats that Debian 12's cannot read.
  table.format_version = 5;
  table.checksum = rocksdb::kXXH3;
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  table.partition_filters = true;

  rocksdb::ColumnFamilyOptions queues;
  queues.write_buffer_size = 16 * mebibyte;
  queues.level_compaction_dynamic_level_bytes = true;
  queues.level0_file_num_compaction_trigger = compaction_triggers().usual;
  queues.level0_slowdown_writes_trigger = compaction_triggers().slowdown;
  queues.level0_stop_writes_trigger = compaction_triggers().slowdown * 3 / 2;
  queues.compression = rocksdb::kLZ4Compression;
  queues.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));

  rocksdb::ColumnFamilyOptions small = queues;

  // A URL is looked up because the filter has seen it, so it is nearly always there.
  rocksdb::ColumnFamilyOptions urls = small;
  urls.optimize_filters_for_hits = true;

  // The first tables of this family are mostly pending commits, which are soon erased.
  small.compression_per_level = {rocksdb::kNoCompression, rocksdb::kLZ4Compression};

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
  options.max_file_opening_threads = 1;
  options.table_cache_numshardbits = 0;  // each shard would round its share of the open files up
  options.db_host_id = "";               // a folder that is passed on does not name the machine
  options.info_log_level = rocksdb::WARN_LEVEL;
  options.keep_log_file_num = 2;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

}  // namespace seine
