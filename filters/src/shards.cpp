#include "shards.hpp"

namespace seine::detail {
namespace {

// Always from scratch, so that rounding does not depend on how the shards came about.
double sum_of_rates(const Shards& shards) {
  double sum = 0;
  for (std::size_t i = 0; i < shards.count(); ++i) sum += shards[i].error_rate();
  return sum;
}

}  // namespace

Shards::Shards(Tables tables) : slots_(tables.size()) {
  for (std::size_t i = 0; i < tables.size(); ++i) {
    add_to_totals(*tables[i], +1);
    slots_[i] = tables[i].release();
  }
  rates_ = sum_of_rates(*this);
}

Shards::~Shards() {
  for (const auto& slot : slots_) delete slot.load();
}

std::unique_ptr<Table> Shards::replace(std::size_t index, std::unique_ptr<Table> shard) {
  add_to_totals((*this)[index], -1);
  add_to_totals(*shard, +1);
  std::unique_ptr<Table> old(slots_[index].exchange(shard.release()));
  rates_ = sum_of_rates(*this);
  return old;
}

void Shards::add_to_totals(const Table& shard, int sign) {
  entries_.fetch_add(sign * shard.cells_in_use(), std::memory_order_relaxed);
  bytes_.fetch_add(sign * shard.spec.bytes, std::memory_order_relaxed);
  allocated_.fetch_add(
      sign * (std::max<std::uint64_t>(shard.spec.bytes, shard.memory.mapped_bytes()) + sizeof shard),
      std::memory_order_relaxed);
}

LayerStats Shards::stats() const {
  const std::uint64_t keys = entries_.load(std::memory_order_relaxed);
  return {keys, keys, bytes_.load(std::memory_order_relaxed), 1, std::min(error_rate(), 1.0), true};
}

}  // namespace seine::detail
