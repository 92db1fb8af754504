#include "shards.hpp"

namespace seine::detail {

Shards::Shards(Tables tables) : slots_(tables.size()) {
  for (std::size_t i = 0; i < tables.size(); ++i) {
    add_to_totals(*tables[i], +1);
    slots_[i] = tables[i].release();
  }
}

Shards::~Shards() {
  for (const auto& slot : slots_) delete slot.load();
}

std::unique_ptr<Table> Shards::replace(std::size_t index, std::unique_ptr<Table> shard) {
  add_to_totals((*this)[index], -1);
  add_to_totals(*shard, +1);
  return std::unique_ptr<Table>(slots_[index].exchange(shard.release()));
}

void Shards::add_to_totals(const Table& shard, int sign) {
  entries_.fetch_add(sign * shard.cells_in_use(), std::memory_order_relaxed);
  bytes_.fetch_add(sign * shard.spec.bytes, std::memory_order_relaxed);
  allocated_.fetch_add(
      sign * (std::max<std::uint64_t>(shard.spec.bytes, shard.memory.mapped_bytes()) + sizeof shard),
      std::memory_order_relaxed);
  rates_.store(std::max(0.0, rates_.load(std::memory_order_relaxed) + sign * shard.error_rate()),
               std::memory_order_relaxed);
}

LayerStats Shards::stats() const {
  const std::uint64_t keys = entries_.load(std::memory_order_relaxed);
  return {keys, keys, bytes_.load(std::memory_order_relaxed), 1, std::min(error_rate(), 1.0), true};
}

}  // namespace seine::detail
