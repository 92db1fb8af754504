#pragma once

#include <optional>
#include <string>

#include "storage/codec.hpp"
#include "storage/read_cache.hpp"

namespace seine {

// A store seen through the changes that are not committed yet, so that nothing waits for a sync, and through
// a cache of what leases read, so that they seldom wait for the store.
//
// Changes gather in the open batch. `seal` sets that aside for the committing thread, and it stays
// readable until `release`. The caller's lock guards every call; the sealed batch may be read without it.
class WriteBuffer {
 public:
  // It takes up to twice `cache_bytes`.
  WriteBuffer(const Store& store, std::size_t cache_bytes)
      : store_(store), cache_bytes_(cache_bytes), cache_(cache_bytes) {}

  std::optional<std::string> get(Table, Key) const;
  // Reads many keys in one round trip, for the `get` that follows. They hold as long as the caller's lock.
  using Prefetched = boost::unordered_flat_map<Key, std::optional<std::string>>;
  Prefetched prefetch(Table, std::vector<Key>) const;
  std::optional<std::string> get(Table, Key, const Prefetched&) const;
  // For queues, robots.txt rules and the backlog. It leaves the value in the cache, and is valid until the
  // next call.
  const std::optional<std::string>& get_cached(Table, Key);
  // How often that has had to ask the store.
  std::uint64_t cache_misses() const { return misses_; }

  void put(Table, Key, std::string value);
  void erase(Table, Key);
  // A quicker `put`, for the record of a URL that has none.
  void put_new_url(Key, std::string record);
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

  // Reading ahead takes three steps, of which the second needs no lock: `expect` each key, `fetch`, `keep`.
  // It works for the tables of `get_cached`, and for hosts and domains.
  class ReadAhead {
   public:
    bool empty() const { return reads_.empty(); }
    void fetch(const Store&);

   private:
    friend WriteBuffer;
    struct Reads {
      std::vector<Key> keys;
      std::vector<std::optional<std::string>> values;
    };
    boost::unordered_flat_map<Table, Reads> reads_;
    std::uint64_t number_ = 0;
  };
  // True if the value is in memory already.
  bool expect(Table, Key, ReadAhead&);
  void keep(ReadAhead&&);

  // About how much memory the open batch holds.
  std::size_t open_bytes() const { return open_bytes_; }

  const Batch& seal();
  // Call once the sealed batch is in the store. Returns it, to be freed outside the lock.
  Batch release();

 private:
  // Places in a batch's `new_urls`. It catches up with the list only when a URL is read.
  using NewUrlIndex = boost::unordered_flat_map<Key, std::size_t>;

  static const std::optional<std::string>* in_batch(const Batch&, NewUrlIndex&, Table, Key);
  const std::optional<std::string>* in_memory(Table, Key) const;

  const Store& store_;
  const std::size_t cache_bytes_;
  Batch open_;
  Batch sealed_;
  mutable NewUrlIndex open_index_;
  mutable NewUrlIndex sealed_index_;
  mutable ReadCache cache_;  // of the store's values, so the two batches hide it
  std::size_t open_bytes_ = 0;
  // The keys that are being read ahead, each with the number of its ReadAhead. A commit takes its own keys
  // out, since what is read of those may be stale.
  std::array<boost::unordered_flat_map<Key, std::uint64_t>, table_count> expected_;
  std::uint64_t read_aheads_ = 0;
  std::uint64_t misses_ = 0;
};

}  // namespace seine
