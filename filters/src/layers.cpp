#include "layers.hpp"

#include <string>

#include "checks.hpp"

namespace seine::detail {

Layers::Layers(Planner planner, Tables tables) : planner_(std::move(planner)) {
  for (auto& table : tables) slots_[count_++] = table.release();
}

Layers::~Layers() {
  for (const auto& slot : slots_) delete slot.load();
}

std::vector<TableSpec> Layers::specs(std::size_t end) const {
  std::vector<TableSpec> specs;
  for (std::size_t number = first(); number < end; ++number) specs.push_back((*this)[number].spec);
  return specs;
}

void Layers::grow_past(std::size_t count) {
  const Table* published = nullptr;
  const bool has_slot = count - freed_ < max_layers;
  if (std::atomic<Table*>& slot = slots_[count % max_layers]; !has_slot || slot.load() == nullptr) {
    const auto plan = has_slot ? planner_(specs(count)) : std::nullopt;
    if (!plan) throw OutOfMemory("the filter cannot grow past " + counted(count - freed_, "layer"));
    auto layer = std::make_unique<Table>(FilterKind::scalable_bloom, *plan);
    Table* none = nullptr;
    if (slot.compare_exchange_strong(none, layer.get())) published = layer.release();
  }
  // Any thread finishes the step, in case the one that filled the slot is suspended.
  count_.compare_exchange_strong(count, count + 1);
  if (published != nullptr) published->memory.populate();
}

void Layers::free_retired() {
  for (; freed_ < first_; ++freed_) delete slots_[freed_ % max_layers].exchange(nullptr);
}

}  // namespace seine::detail
