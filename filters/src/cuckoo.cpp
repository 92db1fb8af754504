// A cuckoo filter whose readers take no lock.
//
// 1. Writers hold `writing_`.
// 2. A whole chain of moves is found before any is made, so an insert that fails changes nothing.
// 3. A move writes the fingerprint to its other bucket, raises `moves_`, and only then frees the old slot.
//    A reader can miss the fingerprint only by reading the new slot before the first step and the old one
//    after the last. It then finds `moves_` changed, and looks again. A suspended writer delays no reader.
//
// The third needs one order of these loads and stores, so they are sequentially consistent.
#include <algorithm>
#include <array>
#include <optional>
#include <seine/cuckoo.hpp>

#include "checks.hpp"
#include "core.hpp"
#include "positions.hpp"

namespace seine {
namespace detail {
namespace {

constexpr std::uint64_t free_slot = 0;
// The search for a chain of moves gives up after this many buckets, which happens at a load near 97%.
constexpr std::size_t longest_search = 2048;

class CuckooCore final : public TableCore {
 public:
  CuckooCore(const FilterOptions& with_options, std::unique_ptr<Table> table)
      : TableCore(FilterKind::cuckoo, with_options), table_(std::move(table)) {}

  bool insert(Hash128 key) override { return add(key, true); }

  bool add(Hash128 key, bool even_if_present) {
    const Home home = home_of(key);
    const std::lock_guard lock(writing_);
    const unsigned present = copies(home);
    if (present > 0 && !even_if_present) return false;
    const auto slot = make_room(home);
    if (!slot) refuse(present);
    write(*slot, home.fingerprint);
    table_->add_to_counts(1, 1);
    return present == 0;
  }

  bool contains(Hash128 key) const override {
    const Home home = home_of(key);
    prefetch_line(words_of(home.buckets[1]));
    for (;;) {
      const std::uint64_t moves = moves_.load();
      if (find(home, home.fingerprint)) return true;
      if (moves_.load() == moves) return false;
    }
  }

  unsigned count(Hash128 key) const {
    const Home home = home_of(key);
    for (;;) {
      const std::uint64_t moves = moves_.load();
      const unsigned found = copies(home);
      if (moves_.load() == moves) return found;
    }
  }

  bool erase(Hash128 key) {
    const Home home = home_of(key);
    const std::lock_guard lock(writing_);
    const auto slot = find(home, home.fingerprint);
    if (!slot) return false;
    write(*slot, free_slot);
    table_->add_to_counts(-1, -1);
    return true;
  }

  const Table& table(std::size_t /*index*/) const override { return *table_; }
  void for_each_place(Hash128 key, const std::function<void(const Word*)>& visit) const override {
    for (const std::uint64_t bucket : home_of(key).buckets) visit(words_of(bucket));
  }
  std::unique_lock<std::mutex> hold_for_copy() const override { return std::unique_lock(writing_); }

 private:
  struct Home {
    std::uint64_t fingerprint;
    std::array<std::uint64_t, 2> buckets;
  };
  struct Slot {
    Word* word;
    unsigned shift;
  };
  // A bucket that the search has reached, by moving the fingerprint in `from` out of step `parent`'s bucket.
  struct Step {
    std::uint64_t bucket;
    std::size_t parent;
    Slot from;
  };

  Home home_of(Hash128 key) const {
    const std::uint64_t fingerprint = 1 + scale(draw(key, 1), mask_);
    const std::uint64_t bucket = scale(draw(key, 0), shape_.buckets);
    return {fingerprint, {bucket, other_bucket(bucket, fingerprint)}};
  }

  // The two buckets add up to an odd number that depends on the fingerprint alone, modulo the even number
  // of buckets. So each leads to the other, and they always differ.
  std::uint64_t other_bucket(std::uint64_t bucket, std::uint64_t fingerprint) const {
    const std::uint64_t mixed = draw({draw({fingerprint, 0}, 0), 0}, 1);
    const std::uint64_t sum = scale(mixed, shape_.buckets) | 1;
    return sum >= bucket ? sum - bucket : sum + shape_.buckets - bucket;
  }

  Word* words_of(std::uint64_t bucket) const { return table_->words + bucket * words_per_bucket_; }
  std::uint64_t read(Slot slot) const { return slot.word->load() >> slot.shift & mask_; }
  void write(Slot slot, std::uint64_t fingerprint) {
    slot.word->store((slot.word->load() & ~(mask_ << slot.shift)) | fingerprint << slot.shift);
  }

  // Returns the first slot for which `visit(slot, fingerprint)` is true.
  template <class Visit>
  std::optional<Slot> first_slot(std::uint64_t bucket, Visit visit) const {
    for (Word& word : std::span(words_of(bucket), words_per_bucket_)) {
      const std::uint64_t value = word.load();
      for (unsigned shift = 0; shift + shape_.fingerprint_bits <= 64; shift += shape_.fingerprint_bits) {
        if (visit(Slot{&word, shift}, value >> shift & mask_)) return Slot{&word, shift};
      }
    }
    return {};
  }

  std::optional<Slot> find(std::uint64_t bucket, std::uint64_t wanted) const {
    return first_slot(bucket, [&](Slot, std::uint64_t fingerprint) { return fingerprint == wanted; });
  }

  std::optional<Slot> find(const Home& home, std::uint64_t wanted) const {
    const auto slot = find(home.buckets[0], wanted);
    return slot ? slot : find(home.buckets[1], wanted);
  }

  unsigned copies(const Home& home) const {
    unsigned found = 0;
    for (const std::uint64_t bucket : home.buckets) {
      first_slot(bucket, [&](Slot, std::uint64_t fingerprint) {
        found += fingerprint == home.fingerprint ? 1 : 0;
        return false;
      });
    }
    return found;
  }

  // Searches breadth first. That finds a shortest chain, which therefore passes no bucket twice.
  std::optional<Slot> make_room(const Home& home) {
    if (const auto slot = find(home, free_slot)) return slot;
    steps_.assign({{home.buckets[0], 0, {}}, {home.buckets[1], 0, {}}});
    for (std::size_t next = 0; next < steps_.size(); ++next) {
      const std::uint64_t bucket = steps_[next].bucket;
      if (const auto slot = find(bucket, free_slot)) return move_along(next, *slot);
      if (steps_.size() >= longest_search) continue;
      first_slot(bucket, [&](Slot slot, std::uint64_t fingerprint) {
        steps_.push_back({other_bucket(bucket, fingerprint), next, slot});
        prefetch_line(words_of(steps_.back().bucket));
        return false;
      });
    }
    return {};
  }

  // Moves each fingerprint of the chain forward, the last first. Returns the slot at the chain's start.
  Slot move_along(std::size_t step, Slot vacant) {
    for (; steps_[step].from.word != nullptr; step = steps_[step].parent) {
      write(vacant, read(steps_[step].from));
      ++moves_;
      vacant = steps_[step].from;
    }
    return vacant;
  }

  [[noreturn]] void refuse(unsigned present) const {
    if (present == 2 * words_per_bucket_ * shape_.slots_per_word()) {
      throw FilterFull("the cuckoo filter is full for this key: it holds " + std::to_string(present) +
                           " copies of it, which is the most it can",
                       0);
    }
    throw FilterFull("the cuckoo filter is full: it holds " + counted(table_->stats().keys, "key") +
                         ", and was sized for " + std::to_string(options.capacity),
                     0);
  }

  const std::unique_ptr<Table> table_;
  const CuckooShape shape_ = table_->cuckoo_shape();
  const unsigned words_per_bucket_ = shape_.words_per_bucket();
  const std::uint64_t mask_ = UINT64_MAX >> (64 - shape_.fingerprint_bits);

  // Each on its own cache line, so that readers do not share one with the lock.
  alignas(64) std::atomic<std::uint64_t> moves_{0};
  alignas(64) mutable std::mutex writing_;
  std::vector<Step> steps_;
};

CuckooCore& cuckoo(Core& core) { return dynamic_cast<CuckooCore&>(core); }

}  // namespace

std::unique_ptr<TableCore> make_cuckoo_core(const FilterOptions& options, Tables tables) {
  if (tables.empty()) {
    const CuckooShape shape = cuckoo_shape(options.capacity, options.error_rate);
    check_memory_limit(options, shape.bytes());
    tables.push_back(std::make_unique<Table>(
        FilterKind::cuckoo, TableSpec{shape.bytes(), options.capacity, shape.fingerprint_bits}));
    tables.back()->memory.populate();
  }
  return std::make_unique<CuckooCore>(options, std::move(tables.front()));
}

}  // namespace detail

bool Cuckoo::insert_if_absent(Hash128 key) { return detail::cuckoo(core()).add(key, false); }

bool Cuckoo::erase(Hash128 key) { return detail::cuckoo(core()).erase(key); }

unsigned Cuckoo::count(Hash128 key) const { return detail::cuckoo(core()).count(key); }

}  // namespace seine
