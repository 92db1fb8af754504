#pragma once

#include <optional>
#include <string>

#include "storage/codec.hpp"
#include "storage/store.hpp"

namespace seine {

// A store seen through the changes that are not committed yet, so that nothing waits for a sync.
//
// Changes gather in the open batch. `seal` sets that aside for the committing thread, and it stays
// readable until `release`. The caller's lock guards every call; the sealed batch may be read without it.
class WriteBuffer {
 public:
  explicit WriteBuffer(const Store& store) : store_(store) {}

  std::optional<std::string> get(Table, Key) const;
  void put(Table, Key, std::string value);
  void erase(Table, Key);
  // Adds to a value of the open batch that is shorter than `limit`. False if there is none.
  bool extend(Table, Key, std::string_view more, std::size_t limit);

  template <class Record>
  std::optional<Record> read(Table table, Key key) const {
    const auto bytes = get(table, key);
    return bytes ? std::optional(decode<Record>(*bytes)) : std::nullopt;
  }
  template <class Record>
  void write(Table table, Key key, const Record& record) {
    put(table, key, encode(record));
  }

  // About how much memory the open batch holds.
  std::size_t open_bytes() const { return open_bytes_; }

  const Batch& seal();
  // Call once the sealed batch is in the store. Returns it, to be freed outside the lock.
  Batch release();

 private:
  const Store& store_;
  Batch open_;
  Batch sealed_;
  std::size_t open_bytes_ = 0;
};

}  // namespace seine
