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

class BloomCore final : public Core {
 public:
  BloomCore(FilterKind of_kind, const FilterOptions& with_options, Tables tables)
      : Core(of_kind, with_options), layers(with_options, std::move(tables)) {}

  bool insert(Hash128 key) override { return path_.insert(layers, key); }
  bool contains(Hash128 key) const override { return path_.contains(layers, key); }
  void insert_many(std::span<const Hash128> keys, bool* results) override {
    path_.insert_hashes(layers, options.seed, keys, results);
  }
  void contains_many(std::span<const Hash128> keys, bool* results) const override {
    path_.contains_hashes(layers, options.seed, keys, results);
  }
  void hash_and_insert(std::span<const std::string_view> keys, bool* results) override {
    path_.insert_keys(layers, options.seed, keys, results);
  }
  void hash_and_look_up(std::span<const std::string_view> keys, bool* results) const override {
    path_.contains_keys(layers, options.seed, keys, results);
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
};

// A filter can be assigned one of another kind through its base class, hence the checked cast.
Layers& layers_of(Core& core) { return dynamic_cast<BloomCore&>(core).layers; }

LayerPlan plan_only_layer(const FilterOptions& options) {
  const BlockedShape shape = blocked_shape(options.capacity, options.error_rate);
  check_memory_limit(options, shape.bytes());
  return {shape, options.capacity, true};
}

std::string describe(const FilterOptions& options) {
  return "capacity " + std::to_string(options.capacity) + ", error rate " + to_text(options.error_rate) +
         " and seed " + std::to_string(options.seed);
}

}  // namespace

std::unique_ptr<Core> make_bloom_core(FilterKind kind, const FilterOptions& options, Tables tables) {
  if (tables.empty()) {
    const LayerPlan plan = kind == FilterKind::bloom ? plan_only_layer(options) : plan_first_layer(options);
    tables.push_back(std::make_unique<Table>(kind, spec_of(plan)));
    tables.back()->memory.populate();
  }
  return std::make_unique<BloomCore>(kind, options, std::move(tables));
}

}  // namespace detail

std::uint64_t ScalableBloom::room() const { return detail::layers_of(core()).room(); }

void Bloom::merge(const ReadOnlyFilter& other) {
  if (other.kind() != FilterKind::bloom) {
    throw std::invalid_argument("only bloom filters of fixed size can be merged, and this one's type is " +
                                std::string(name_of(other.kind())));
  }
  detail::Table& ours = detail::layers_of(core())[0];
  const detail::Table& theirs = core_of(other).table(0);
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
  const detail::Table& table = core().table(0);
  return static_cast<std::uint64_t>(std::round(keys_from_fill(table.blocked_shape(), table.cells_in_use())));
}

}  // namespace seine
