// How the tables lie in RocksDB, and its settings. Only the sources of storage/ include this.
#pragma once

#include <rocksdb/db.h>

#include <array>
#include <boost/endian/conversion.hpp>
#include <filesystem>
#include <vector>

#include "storage/store.hpp"

namespace seine {

// The two large tables are compacted apart, since one is written at random and the other in order.
enum Family { small_tables, url_table, queue_table };

inline Family family_of(Table table) {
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

// Its keys are the numbers of commits. It lies above all tables, so that adding to those leaves the memtable
// be.
constexpr auto pending_commits = static_cast<Table>('P');

// Its one value is the number of the last commit that has been added to the tables without the log.
constexpr auto ingested_commit = static_cast<Table>('O');

// How many tables of level 0 start a compaction, which holds them all open.
struct CompactionTriggers {
  int usual;
  int in_bulk;  // the tables of a bulk load are small, so more may pile up
  int slowdown;
};
CompactionTriggers compaction_triggers();

// In the order of `Family`.
std::vector<rocksdb::ColumnFamilyDescriptor> family_descriptors();
rocksdb::DBOptions database_options();

// Of the store in this folder.
std::size_t count_tables(const std::filesystem::path& folder);
int most_open_files(const std::filesystem::path& folder, bool write);

}  // namespace seine
