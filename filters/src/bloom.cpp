// ScalableBloom and Bloom. The second is the first with one layer, which is the last.
#include <bit>
#include <cmath>
#include <seine/bloom.hpp>
#include <seine/scalable_bloom.hpp>

#include "checks.hpp"
#include "positions.hpp"
#include "vector_path.hpp"

namespace seine {
namespace detail {
namespace {

class BloomCore final : public TableCore {
 public:
  BloomCore(FilterKind of_kind, const FilterOptions& with_options, Tables tables)
      : TableCore(of_kind, with_options),
        layers([this](auto before) { return plan_layer(options, before); }, std::move(tables)) {
    if (options.memory_limit == 0) return;
    for (planned_ = layers.specs(layers.count()); !planned_.back().last;) {
      const auto next = plan_layer(options, planned_);
      if (!next) break;
      planned_.push_back(*next);
    }
  }

  bool insert(Hash128 key) override { return path_.insert(layers, key); }
  bool contains(Hash128 key) const override { return path_.contains(layers, key); }
  void insert_many(std::span<const Hash128> keys, bool* results) override {
    path_.insert_hashes(layers, 0, options.seed, keys, results);
  }
  void contains_many(std::span<const Hash128> keys, bool* results) const override {
    path_.contains_hashes(layers, 0, options.seed, keys, results);
  }
  void hash_and_insert(std::span<const std::string_view> keys, bool* results) override {
    path_.insert_keys(layers, 0, options.seed, keys, results);
  }
  void hash_and_look_up(std::span<const std::string_view> keys, bool* results) const override {
    path_.contains_keys(layers, 0, options.seed, keys, results);
  }

  void set_single_writer(bool promised) override { layers.has_one_writer = promised; }
  std::uint64_t room() const override {
    if (options.memory_limit == 0) return UINT64_MAX;
    const std::size_t count = layers.count();
    const Table& newest = layers[count - 1];
    const auto keys = static_cast<std::uint64_t>(newest.keys.load(std::memory_order_relaxed));
    std::uint64_t room = newest.spec.capacity - std::min(keys, newest.spec.capacity);
    for (std::size_t i = count; i < planned_.size(); ++i) room += planned_[i].capacity;
    return room;
  }

  std::size_t table_count() const override { return layers.count(); }
  const Table& table(std::size_t index) const override { return layers[index]; }
  void for_each_place(Hash128 key, const std::function<void(const Word*)>& visit) const override {
    for (std::size_t i = 0; i < layers.count(); ++i) {
      for (unsigned part = 0; part < layers[i].spec.width; ++part) visit(block_of(layers[i], key, part));
    }
  }

  Layers layers;

 private:
  const VectorPath path_ = vector_paths().back();
  std::vector<TableSpec> planned_;  // under a memory limit, all layers that there can be
};

// A filter can be assigned one of another kind through its base class, hence the checked cast.
Layers& layers_of(Core& core) { return dynamic_cast<BloomCore&>(core).layers; }

TableSpec plan_only_layer(const FilterOptions& options) {
  const BlockedShape shape = blocked_shape(options.capacity, options.error_rate);
  check_memory_limit(options, shape.bytes());
  return spec_of(shape, options.capacity, true);
}

std::string describe(const FilterOptions& options) {
  return "capacity " + std::to_string(options.capacity) + ", error rate " + to_text(options.error_rate) +
         " and seed " + std::to_string(options.seed);
}

}  // namespace

std::unique_ptr<TableCore> make_bloom_core(FilterKind kind, const FilterOptions& options, Tables tables) {
  if (tables.empty()) {
    const TableSpec plan = kind == FilterKind::bloom ? plan_only_layer(options) : plan_first_layer(options);
    tables.push_back(std::make_unique<Table>(kind, plan));
    tables.back()->memory.populate();
  }
  return std::make_unique<BloomCore>(kind, options, std::move(tables));
}

}  // namespace detail

std::uint64_t ScalableBloom::room() const { return core().room(); }

void ScalableBloom::sync() { core().sync(); }

void Bloom::merge(const ReadOnlyFilter& other) {
  if (other.kind() != FilterKind::bloom) {
    throw std::invalid_argument("only bloom filters of fixed size can be merged, and this one's type is " +
                                std::string(name_of(other.kind())));
  }
  detail::Table& ours = detail::layers_of(core())[0];
  const detail::Table& theirs = dynamic_cast<const detail::TableCore&>(core_of(other)).table(0);
  if (theirs.blocked_shape() != ours.blocked_shape() || other.options().seed != options().seed) {
    throw std::invalid_argument("a filter of " + detail::describe(other.options()) +
                                " cannot be merged into one of " + detail::describe(options()));
  }
  const KeyForm our_form = options().key_form;
  const KeyForm their_form = other.options().key_form;
  if (our_form != their_form && our_form != KeyForm::unrecorded && their_form != KeyForm::unrecorded) {
    throw std::invalid_argument("a filter of " + std::string(name_of(their_form)) +
                                " keys cannot be merged into one of " + std::string(name_of(our_form)) +
                                " keys");
  }
  other.verify();

  std::int64_t flips = 0;
  for (std::uint64_t i = 0; i < ours.spec.bytes / 8; ++i) {
    const std::uint64_t missing = theirs.words[i].load() & ~ours.words[i].load();
    if (missing != 0) flips += std::popcount(missing & ~ours.words[i].fetch_or(missing));
  }
  if (flips == 0) return;
  ours.in_use.fetch_add(flips, std::memory_order_relaxed);
  ours.keys.store(static_cast<std::int64_t>(estimated_keys()), std::memory_order_relaxed);
}

std::uint64_t Bloom::estimated_keys() const {
  const detail::Table& table = detail::layers_of(core())[0];
  return static_cast<std::uint64_t>(std::round(keys_from_fill(table.blocked_shape(), table.cells_in_use())));
}

}  // namespace seine
