#include "storage/pending_changes.hpp"

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cstring>
#include <stdexcept>

namespace seine {
namespace {

// It comes before each value.
struct ChangeHeader {
  Key key;
  std::uint32_t table;
  std::uint32_t length;
};
static_assert(sizeof(ChangeHeader) == 24);

constexpr std::uint32_t erased_length = UINT32_MAX;

std::vector<Change> sorted(std::vector<Change> changes) {
  boost::sort::pdqsort_branchless(changes.begin(), changes.end(), [](const Change& a, const Change& b) {
    return a.key.high != b.key.high ? a.key.high < b.key.high : a.key.low < b.key.low;
  });
  return changes;
}

}  // namespace

std::vector<Change> in_key_order(const Batch& batch, Table table) {
  std::vector<Change> changes;
  changes.reserve(batch.size(table));
  batch.for_each(table, [&](Key key, const std::optional<std::string>& value) {
    changes.push_back({key, value ? std::string_view(*value) : std::string_view()});
  });
  changes = sorted(std::move(changes));
  // RocksDB refuses a table that has a key twice, and a mistake among `new_urls` must not end a crawl.
  const auto same_key = [](const Change& a, const Change& b) { return a.key == b.key; };
  changes.erase(std::unique(changes.begin(), changes.end(), same_key), changes.end());
  return changes;
}

std::size_t PendingChanges::encoded_size(const Batch& batch) {
  std::size_t size = 0;
  for (std::uint32_t table = 0; table < table_count; ++table) {
    batch.for_each(static_cast<Table>(table), [&](Key, const std::optional<std::string>& value) {
      size += sizeof(ChangeHeader) + (value ? value->size() : 0);
    });
  }
  return size;
}

std::string PendingChanges::encode(const Batch& batch) {
  std::string bytes;
  bytes.reserve(encoded_size(batch));
  for (std::uint32_t table = 0; table < table_count; ++table) {
    batch.for_each(static_cast<Table>(table), [&](Key key, const std::optional<std::string>& value) {
      const ChangeHeader header{key, table,
                                value ? static_cast<std::uint32_t>(value->size()) : erased_length};
      bytes.append(reinterpret_cast<const char*>(&header), sizeof header);
      if (value) bytes += *value;
    });
  }
  return bytes;
}

void PendingChanges::add(std::uint64_t number, std::string commit) {
  constexpr std::size_t bytes_per_key = 48;       // with the hash table's free slots
  constexpr std::size_t bytes_per_commit = 1000;  // as if, so that the smallest too are written in the end
  const auto require_sound = [](bool is_sound) {
    if (!is_sound) throw std::runtime_error("a commit in the crawl's store is damaged");
  };
  numbers_.push_back(number);
  bytes_ += std::max(commit.size(), bytes_per_commit);
  for (std::string_view rest = commits_.emplace_back(std::move(commit)); !rest.empty();) {
    ChangeHeader header{};
    require_sound(rest.size() >= sizeof header);
    std::memcpy(static_cast<void*>(&header), rest.data(), sizeof header);
    rest.remove_prefix(sizeof header);
    require_sound(header.table < table_count &&
                  (header.length <= rest.size() || header.length == erased_length));
    const auto value = header.length == erased_length ? std::string_view() : rest.substr(0, header.length);
    rest.remove_prefix(value.size());
    if (tables_[header.table].insert_or_assign(header.key, value).second) bytes_ += bytes_per_key;
  }
}

std::optional<Change> PendingChanges::find(Table table, Key key) const {
  const auto& changes = tables_[static_cast<std::size_t>(table)];
  const auto found = changes.find(key);
  return found != changes.end() ? std::optional(Change{key, found->second}) : std::nullopt;
}

std::vector<Change> PendingChanges::in_key_order(Table table) const {
  std::vector<Change> changes;
  changes.reserve(tables_[static_cast<std::size_t>(table)].size());
  for (const auto& [key, value] : tables_[static_cast<std::size_t>(table)]) changes.push_back({key, value});
  return sorted(std::move(changes));
}

}  // namespace seine
