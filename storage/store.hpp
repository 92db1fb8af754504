#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/key.hpp"

namespace seine {

// The numbers are stored. docs/internals/storage.md gives each table's keys and values.
enum class Table : std::uint8_t {
  urls,
  queues,
  hosts,
  domains,
  robots,
  backlog,
  active,
  scope,
  accepted_log,
  refusals,
  settings,
  outbox,    // only in a cluster
  inbox,     // the same. Others add to it, and a commit can only erase from it
  sitemaps,  // only on one machine
  leases,    // only where clients choose the queues
  outlinks,  // only on one machine
};
constexpr std::size_t table_count = 16;

// Changes that are committed together. A later change to a key replaces the earlier one.
struct Batch {
  using Changes = boost::unordered_flat_map<Key, std::optional<std::string>>;  // no value: erased

  Changes& operator[](Table table) { return tables[static_cast<std::size_t>(table)]; }
  const Changes& operator[](Table table) const { return tables[static_cast<std::size_t>(table)]; }

  // Of `tables` and `new_urls` together. A key that is in both counts twice.
  std::size_t size(Table table) const {
    return (*this)[table].size() + (table == Table::urls ? new_urls.size() : 0);
  }
  // Calls `visit(key, value)` once for each key that changes.
  void for_each(Table table, const auto& visit) const {
    const Changes& changes = (*this)[table];
    for (const auto& [key, value] : changes) visit(key, value);
    if (table != Table::urls) return;
    for (const auto& [key, value] : new_urls) {
      if (changes.empty() || !changes.contains(key)) visit(key, value);
    }
  }

  std::array<Changes, table_count> tables;
  // The first records of URLs, which are most of all changes and are seldom read soon. A list spares each a
  // cache miss. No key comes twice, and a change in `tables` is the later one.
  std::vector<std::pair<Key, std::optional<std::string>>> new_urls;
};

// The store cannot do it now, and may later: it is away or full, or the partition has changed hands.
// It is no std::runtime_error, so that nothing takes it for damage and sets about repairing that.
class StoreUnavailable : public std::exception {
 public:
  explicit StoreUnavailable(std::string why) : why_(std::move(why)) {}
  const char* what() const noexcept override { return why_.c_str(); }

 private:
  std::string why_;
};

// What lasts of one partition: a few tables, and one manifest that every commit replaces.
//
// It needs no order among keys and no transaction but the commit, so that any server with atomic
// multi-key writes can be one. Reads are safe from any thread, also beside a commit, and see whole
// commits only. Every failure throws.
class Store {
 public:
  using Visitor = std::function<void(Key, std::string_view value)>;

  virtual ~Store() = default;

  // What the last commit gave; nothing before the first.
  virtual std::optional<std::string> manifest() const = 0;
  virtual std::optional<std::string> get(Table, Key) const = 0;
  // A store that is far away reads them in one round trip.
  virtual std::vector<std::optional<std::string>> get_many(Table table, std::span<const Key> keys) const {
    std::vector<std::optional<std::string>> values;
    for (const Key key : keys) values.push_back(get(table, key));
    return values;
  }
  // Visits, once and in any order, each key that the table has throughout. The visitor may commit.
  virtual void scan(Table, const Visitor&) const = 0;
  // Atomic, and durable on return. One thread at a time. After a failure the commit has happened
  // or has not, and only opening the store again tells which.
  virtual void commit(const Batch&, std::string_view manifest) = 0;

  // A local folder for files that can be made again from the tables.
  virtual std::filesystem::path cache_folder() const = 0;
  // A store whose next owner may be another machine moves those files into itself, and back for reading.
  virtual void keep_file(const std::filesystem::path&) {}
  virtual void fetch_file(const std::filesystem::path&) const {}
  virtual void drop_files_but(const std::filesystem::path&) {}
};

}  // namespace seine
