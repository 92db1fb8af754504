#include "storage/write_buffer.hpp"

#include <utility>

namespace seine {
namespace {

constexpr std::size_t bytes_per_change = sizeof(Batch::Changes::value_type);

}  // namespace

const std::optional<std::string>* WriteBuffer::in_batch(const Batch& batch, NewUrlIndex& index, Table table,
                                                        Key key) {
  if (const auto found = batch[table].find(key); found != batch[table].end()) return &found->second;
  if (table != Table::urls) return nullptr;
  for (std::size_t place = index.size(); place < batch.new_urls.size(); ++place)
    index[batch.new_urls[place].first] = place;
  const auto found = index.find(key);
  return found != index.end() ? &batch.new_urls[found->second].second : nullptr;
}

const std::optional<std::string>* WriteBuffer::in_memory(Table table, Key key) const {
  if (const auto* value = in_batch(open_, open_index_, table, key)) return value;
  if (const auto* value = in_batch(sealed_, sealed_index_, table, key)) return value;
  return cache_.find(table, key);
}

std::optional<std::string> WriteBuffer::get(Table table, Key key) const {
  const auto* value = in_memory(table, key);
  return value != nullptr ? *value : store_.get(table, key);
}

WriteBuffer::Prefetched WriteBuffer::prefetch(Table table, std::vector<Key> keys) const {
  std::erase_if(keys, [&](Key key) { return in_memory(table, key) != nullptr; });
  std::vector<std::optional<std::string>> values = store_.get_many(table, keys);
  Prefetched prefetched(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) prefetched.emplace(keys[i], std::move(values[i]));
  return prefetched;
}

std::optional<std::string> WriteBuffer::get(Table table, Key key, const Prefetched& prefetched) const {
  if (const auto* value = in_memory(table, key)) return *value;
  const auto found = prefetched.find(key);
  return found != prefetched.end() ? found->second : store_.get(table, key);
}

const std::optional<std::string>& WriteBuffer::get_cached(Table table, Key key) {
  if (const auto* value = in_memory(table, key)) return *value;
  ++misses_;
  return cache_.put(table, key, store_.get(table, key));
}

bool WriteBuffer::expect(Table table, Key key, ReadAhead& ahead) {
  if (in_memory(table, key) != nullptr) return true;
  if (ahead.empty()) ahead.number_ = ++read_aheads_;
  if (expected_[static_cast<std::size_t>(table)].emplace(key, ahead.number_).second)
    ahead.reads_[table].keys.push_back(key);
  return false;
}

void WriteBuffer::ReadAhead::fetch(const Store& store) {
  for (auto& [table, reads] : reads_) reads.values = store.get_many(table, reads.keys);
}

void WriteBuffer::keep(ReadAhead&& ahead) {
  for (auto& [table, reads] : ahead.reads_) {
    auto& expected = expected_[static_cast<std::size_t>(table)];
    for (std::size_t i = 0; i < reads.keys.size(); ++i) {
      const auto found = expected.find(reads.keys[i]);
      if (found == expected.end() || found->second != ahead.number_) continue;
      expected.erase(found);
      cache_.put(table, reads.keys[i], std::move(reads.values[i]));
    }
  }
}

void WriteBuffer::put(Table table, Key key, std::string value) {
  open_bytes_ += bytes_per_change + value.size();
  open_[table].insert_or_assign(key, std::move(value));
}

void WriteBuffer::put_new_url(Key key, std::string record) {
  open_bytes_ += bytes_per_change + record.size();
  open_.new_urls.emplace_back(key, std::move(record));
}

void WriteBuffer::erase(Table table, Key key) {
  open_bytes_ += bytes_per_change;
  open_[table].insert_or_assign(key, std::nullopt);
}

bool WriteBuffer::extend(Table table, Key key, std::string_view more, std::size_t limit) {
  const auto found = open_[table].find(key);
  if (found == open_[table].end() || !found->second || found->second->size() >= limit) return false;
  open_bytes_ += more.size();
  found->second->append(more);
  return true;
}

const Batch& WriteBuffer::seal() {
  sealed_ = std::exchange(open_, {});
  sealed_index_ = std::exchange(open_index_, {});
  open_bytes_ = 0;
  // The next batch is likely to be as large, and growing a table moves every entry.
  for (std::size_t i = 0; i < table_count; ++i) open_.tables[i].reserve(sealed_.tables[i].size());
  open_.new_urls.reserve(sealed_.new_urls.size() * 5 / 4);
  return sealed_;
}

Batch WriteBuffer::release() {
  // What was just queued is often leased soon. A flood of it must not push out the heads that are being read.
  std::size_t kept = 0;
  for (const Table table : {Table::robots, Table::backlog, Table::queues, Table::hosts, Table::domains}) {
    const bool is_read_soon = table != Table::hosts && table != Table::domains;
    erase_if(expected_[static_cast<std::size_t>(table)],
             [&](const auto& entry) { return sealed_[table].contains(entry.first); });
    for (auto& [key, value] : sealed_[table]) {
      if (is_read_soon && value && kept < cache_bytes_ / 4) {
        kept += ReadCache::size_of(value);
        cache_.put(table, key, std::move(value));
      } else {
        cache_.erase(table, key);
      }
    }
  }
  sealed_index_ = {};
  return std::exchange(sealed_, {});
}

}  // namespace seine
