// The winner rule is that of probe.hpp, with a counter that leaves zero in place of a bit that flips.
// All access to the words is sequentially consistent for the same reason.
#include <algorithm>
#include <seine/counting_bloom.hpp>

#include "checks.hpp"
#include "core.hpp"
#include "positions.hpp"

namespace seine {
namespace detail {
namespace {

constexpr unsigned saturated = CountingBloom::max_count;

struct Counter {
  Word* word;
  unsigned shift;

  unsigned in(std::uint64_t value) const { return value >> shift & 15; }
  unsigned load() const { return in(word->load()); }

  // Each returns the value before. A saturated counter has lost count, so it moves neither way.
  unsigned raise() const {
    std::uint64_t value = word->load();
    while (in(value) != saturated && !word->compare_exchange_weak(value, value + one())) {
    }
    return in(value);
  }
  unsigned lower() const {
    std::uint64_t value = word->load();
    while (in(value) != saturated && in(value) != 0 && !word->compare_exchange_weak(value, value - one())) {
    }
    return in(value);
  }

 private:
  std::uint64_t one() const { return std::uint64_t{1} << shift; }
};

class CountingCore final : public Core {
 public:
  CountingCore(const FilterOptions& with_options, std::unique_ptr<Table> table)
      : Core(FilterKind::counting_bloom, with_options), table_(std::move(table)) {}

  bool insert(Hash128 key) override {
    const Word* deciding = nullptr;
    for_each_counter(key, [&](Counter counter) {
      if (counter.load() == 0) deciding = counter.word;
      return true;
    });
    bool won = false;
    std::int64_t raised_from_zero = 0;
    for_each_counter(key, [&](Counter counter) {
      const bool was_zero = counter.raise() == 0;
      raised_from_zero += was_zero ? 1 : 0;
      won |= was_zero && counter.word == deciding;
      return true;
    });
    add_to_counts(1, raised_from_zero);
    return won;
  }

  bool contains(Hash128 key) const override {
    return for_each_counter(key, [](Counter counter) { return counter.load() != 0; });
  }

  bool erase(Hash128 key) {
    if (!contains(key)) return false;
    std::int64_t lowered_to_zero = 0;
    for_each_counter(key, [&](Counter counter) {
      lowered_to_zero += counter.lower() == 1 ? 1 : 0;
      return true;
    });
    add_to_counts(-1, -lowered_to_zero);
    return true;
  }

  unsigned count(Hash128 key) const {
    unsigned least = saturated;
    for_each_counter(key, [&](Counter counter) {
      least = std::min(least, counter.load());
      return least != 0;
    });
    return least;
  }

  const Table& table(std::size_t /*index*/) const override { return *table_; }
  void for_each_place(Hash128 key, const std::function<void(const Word*)>& visit) const override {
    for (unsigned part = 0; part < table_->spec.width; ++part) visit(block_of(*table_, key, part));
  }

 private:
  // Stops, and returns false, as soon as `visit` returns false.
  template <class Visit>
  bool for_each_counter(Hash128 key, Visit visit) const {
    for (unsigned part = 0; part < table_->spec.width; ++part) {
      Word* block = block_of(*table_, key, part);
      const std::uint64_t picks = picks_of(key, part);
      for (unsigned i = 0; i < 8; ++i) {
        if (!visit(Counter{block + i, 4 * static_cast<unsigned>(picks >> 8 * i & 15)})) return false;
      }
    }
    return true;
  }

  void add_to_counts(std::int64_t keys, std::int64_t in_use) {
    table_->keys.fetch_add(keys, std::memory_order_relaxed);
    table_->in_use.fetch_add(in_use, std::memory_order_relaxed);
  }

  const std::unique_ptr<Table> table_;
};

}  // namespace

std::unique_ptr<Core> make_counting_core(const FilterOptions& options, Tables tables) {
  if (tables.empty()) {
    const BlockedShape shape = blocked_shape(options.capacity, options.error_rate, 4);
    check_memory_limit(options, shape.bytes());
    tables.push_back(std::make_unique<Table>(FilterKind::counting_bloom,
                                             TableSpec{shape.bytes(), options.capacity, shape.parts}));
    tables.back()->memory.populate();
  }
  return std::make_unique<CountingCore>(options, std::move(tables.front()));
}

}  // namespace detail

bool CountingBloom::erase(Hash128 key) { return dynamic_cast<detail::CountingCore&>(core()).erase(key); }

unsigned CountingBloom::count(Hash128 key) const {
  return dynamic_cast<const detail::CountingCore&>(core()).count(key);
}

}  // namespace seine
