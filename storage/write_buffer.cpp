#include "storage/write_buffer.hpp"

#include <utility>

namespace seine {
namespace {

constexpr std::size_t bytes_per_change = sizeof(Batch::Changes::value_type);

}  // namespace

std::optional<std::string> WriteBuffer::get(Table table, Key key) const {
  for (const Batch* batch : {&open_, &sealed_}) {
    const Batch::Changes& changes = (*batch)[table];
    if (const auto found = changes.find(key); found != changes.end()) return found->second;
  }
  return store_.get(table, key);
}

void WriteBuffer::put(Table table, Key key, std::string value) {
  open_bytes_ += bytes_per_change + value.size();
  open_[table].insert_or_assign(key, std::move(value));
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
  open_bytes_ = 0;
  // The next batch is likely to be as large, and growing a table moves every entry.
  for (std::size_t i = 0; i < table_count; ++i) open_.tables[i].reserve(sealed_.tables[i].size());
  return sealed_;
}

Batch WriteBuffer::release() { return std::exchange(sealed_, {}); }

}  // namespace seine
