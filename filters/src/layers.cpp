#include "layers.hpp"

#include <string>

#include "checks.hpp"

namespace seine::detail {

TableSpec spec_of(const LayerPlan& plan) {
  return {plan.shape.bytes(), plan.capacity, plan.shape.parts, plan.last};
}

Layers::Layers(const FilterOptions& options, Tables tables) : options_(options) {
  std::uint64_t bytes = 0;
  for (const auto& table : tables) bytes += table->spec.bytes;
  bool more = options.memory_limit > 0 && !tables.back()->spec.last;
  for (std::size_t i = tables.size(); more; ++i) {
    const auto plan = plan_layer(options, i, bytes);
    if (!plan) break;
    planned_[i] = plan->capacity;
    bytes += plan->shape.bytes();
    more = !plan->last;
  }
  for (auto& table : tables) slots_[count_++] = table.release();
}

Layers::~Layers() {
  for (const auto& slot : slots_) delete slot.load();
}

std::uint64_t Layers::bytes_below(std::size_t count) const {
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; i < count; ++i) bytes += (*this)[i].spec.bytes;
  return bytes;
}

void Layers::grow_past(std::size_t count) {
  const Table* published = nullptr;
  if (count == max_layers || slots_[count].load() == nullptr) {
    const auto plan = plan_layer(options_, count, bytes_below(count));
    if (!plan) throw OutOfMemory("the filter cannot grow past " + counted(count, "layer"));
    auto layer = std::make_unique<Table>(FilterKind::scalable_bloom, spec_of(*plan));
    Table* none = nullptr;
    if (slots_[count].compare_exchange_strong(none, layer.get())) published = layer.release();
  }
  // Any thread finishes the step, in case the one that filled the slot is suspended.
  count_.compare_exchange_strong(count, count + 1);
  if (published != nullptr) published->memory.populate();
}

std::uint64_t Layers::room() const {
  if (options_.memory_limit == 0) return UINT64_MAX;
  const std::size_t layers = count();
  const Table& newest = (*this)[layers - 1];
  const auto keys = static_cast<std::uint64_t>(newest.keys.load(std::memory_order_relaxed));
  std::uint64_t room = newest.spec.capacity - std::min(keys, newest.spec.capacity);
  for (std::size_t i = layers; i < max_layers; ++i) room += planned_[i];
  return room;
}

}  // namespace seine::detail
