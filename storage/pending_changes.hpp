// Commits that are durable, and not in the tables yet.
//
// An insert into RocksDB's memtable takes microseconds. So a commit is stored as one value, and its changes
// are found through a hash table until enough have gathered to be written as sorted tables. Of a record that
// changes again and again, such as a host's, only the last version gets there.
#pragma once

#include <deque>

#include "storage/store.hpp"

namespace seine {

struct Change {
  Key key;
  std::string_view value;  // its data is null if the key is erased

  bool erases() const { return value.data() == nullptr; }
};

// One change for each key. They borrow the batch's values.
std::vector<Change> in_key_order(const Batch&, Table);

// The caller locks. A value that it gives out stays valid as long as it does.
class PendingChanges {
 public:
  // The stored form of a commit. docs/internals/storage.md has the format.
  static std::string encode(const Batch&);
  static std::size_t encoded_size(const Batch&);

  // In the order of their numbers. Throws std::runtime_error if it is damaged.
  void add(std::uint64_t number, std::string commit);

  std::optional<Change> find(Table, Key) const;
  std::vector<Change> in_key_order(Table) const;
  const std::vector<std::uint64_t>& numbers() const { return numbers_; }
  // About how much memory it holds.
  std::size_t bytes() const { return bytes_; }

 private:
  std::deque<std::string> commits_;
  std::vector<std::uint64_t> numbers_;
  std::array<boost::unordered_flat_map<Key, std::string_view>, table_count> tables_;
  std::size_t bytes_ = 0;
};

}  // namespace seine
