// The winner rule is that of probe.hpp, with a counter that leaves zero in place of a bit that flips.
// All access to the words is sequentially consistent for the same reason.
#include <algorithm>
#include <bit>
#include <seine/counting_bloom.hpp>

#include "checks.hpp"
#include "core.hpp"
#include "positions.hpp"

namespace seine {
namespace detail {
namespace {

// A key's two counters in one word. A set of counters is a word with the lowest bit of each.
struct Counters {
  Word* word;
  std::uint64_t both;

  std::uint64_t zero_in(std::uint64_t value) const {
    return both & ~(value | value >> 1 | value >> 2 | value >> 3);
  }
  // A saturated counter has lost count, so it moves neither way.
  std::uint64_t movable_in(std::uint64_t value) const { return both & ~zero_in(~value); }

  unsigned least() const {
    const std::uint64_t value = word->load();
    return std::min(value >> std::countr_zero(both) & 15, value >> (63 - std::countl_zero(both)) & 15);
  }

  // Returns how many left zero.
  int raise() const {
    std::uint64_t value = word->load();
    while (!word->compare_exchange_weak(value, value + movable_in(value))) {
    }
    return std::popcount(zero_in(value));
  }

  // Returns how many reached zero.
  int lower() const {
    std::uint64_t value = word->load();
    std::uint64_t lowered = 0;
    do {
      lowered = value - (movable_in(value) & ~zero_in(value));
    } while (!word->compare_exchange_weak(value, lowered));
    return std::popcount(zero_in(lowered) & ~zero_in(value));
  }
};

class CountingCore final : public TableCore {
 public:
  CountingCore(const FilterOptions& with_options, std::unique_ptr<Table> table)
      : TableCore(FilterKind::counting_bloom, with_options), table_(std::move(table)) {}

  bool insert(Hash128 key) override {
    const Word* deciding = nullptr;
    for_each_word(key, [&](Counters counters) {
      deciding = counters.zero_in(counters.word->load()) != 0 ? counters.word : deciding;
    });
    bool won = false;
    std::int64_t taken = 0;
    for_each_word(key, [&](Counters counters) {
      const int left_zero = counters.raise();
      taken += left_zero;
      won |= left_zero > 0 && counters.word == deciding;
    });
    table_->add_to_counts(1, taken);
    return won;
  }

  bool contains(Hash128 key) const override { return count(key) > 0; }

  bool erase(Hash128 key) {
    if (!contains(key)) return false;
    std::int64_t freed = 0;
    for_each_word(key, [&](Counters counters) { freed += counters.lower(); });
    table_->add_to_counts(-1, -freed);
    return true;
  }

  unsigned count(Hash128 key) const {
    unsigned least = CountingBloom::max_count;
    for_each_word(key, [&](Counters counters) { least = std::min(least, counters.least()); });
    return least;
  }

  const Table& table(std::size_t /*index*/) const override { return *table_; }
  void for_each_place(Hash128 key, const std::function<void(const Word*)>& visit) const override {
    for (unsigned part = 0; part < table_->spec.width; ++part) visit(block_of(*table_, key, part));
  }

 private:
  template <class Visit>
  void for_each_word(Hash128 key, Visit visit) const {
    for (unsigned part = 0; part < table_->spec.width; ++part) {
      Word* block = block_of(*table_, key, part);
      const std::uint64_t picks = picks_of(key, part);
      for (unsigned lane = 0; lane < lanes; ++lane) {
        visit(Counters{block + word_of(picks, lane), cells_of<4>(picks, lane)});
      }
    }
  }

  const std::unique_ptr<Table> table_;
};

}  // namespace

std::unique_ptr<TableCore> make_counting_core(const FilterOptions& options, Tables tables) {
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
