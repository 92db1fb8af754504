// Threads against each other, and the vector paths against the portable one.
#include <atomic>
#include <functional>
#include <future>
#include <random>
#include <seine/counting_bloom.hpp>
#include <seine/cuckoo.hpp>
#include <seine/scalable_bloom.hpp>
#include <string>

#include "filters/src/freezing_filter.hpp"
#include "filters/src/pipeline.hpp"
#include "filters/src/portable_path.hpp"
#include "filters/src/vector_path.hpp"
#include "tests/filters/keys.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temp_folder.hpp"

using namespace seine;
using namespace seine::detail;
using namespace seine::test;

namespace {

Layers make_layers(const FilterOptions& options) {
  Tables tables;
  tables.push_back(std::make_unique<Table>(FilterKind::scalable_bloom, plan_first_layer(options)));
  return {[options](auto before) { return plan_layer(options, before); }, std::move(tables)};
}

std::vector<std::uint64_t> bits_of(const Layers& layers) {
  std::vector<std::uint64_t> bits;
  for (std::size_t i = 0; i < layers.count(); ++i) {
    bits.insert(bits.end(), layers[i].words, layers[i].words + layers[i].spec.bytes / 8);
  }
  return bits;
}

// The real insert, with a call before each read of a block and each write of a word.
struct SteppingPath : PortablePath {
  static inline thread_local std::function<void()> step = [] {};

  static unsigned missing(const Word* block, std::uint64_t picks) {
    step();
    return PortablePath::missing(block, picks);
  }
  static Pair set(Word* words, Pair bits) {
    step();
    const std::uint64_t first = words[0].fetch_or(bits[0]);
    step();
    return {first, words[1].fetch_or(bits[1])};
  }
};

// A thread that inserts a key, and is suspended before its nth step if it takes so many.
class SuspendedInsert {
 public:
  SuspendedInsert(Layers& layers, Hash128 contested, int nth, bool batched)
      : SuspendedInsert(nth, [&layers, contested, batched] {
          bool won = false;
          if (!batched) return Probe<SteppingPath>::insert(layers, contested);
          Pipeline<SteppingPath>::insert(layers, 0, 0, std::span(&contested, 1), &won);
          return won;
        }) {}

  SuspendedInsert(int nth, std::function<bool()> insert) {
    result_ = std::async(std::launch::async, [this, nth, insert = std::move(insert)] {
      int steps = 0;
      SteppingPath::step = [&] {
        if (steps++ != nth) return;
        stopped_.set_value(true);
        resumed_.get_future().wait();
      };
      const bool won = insert();
      if (steps <= nth) stopped_.set_value(false);
      return won;
    });
    suspended = stopped_.get_future().get();
  }

  bool finish() {
    resumed_.set_value();
    return result_.get();
  }

  bool suspended = false;

 private:
  std::promise<bool> stopped_;
  std::promise<void> resumed_;
  std::future<bool> result_;
};

// Lets threads leave together. It spins, since threads that sleep wake too far apart to collide.
class Lockstep {
 public:
  explicit Lockstep(unsigned threads) : threads_(threads) {}
  void meet(std::uint64_t round) {
    ++arrived_;
    for (int spins = 0; arrived_ < (round + 1) * threads_; ++spins) {
      if (spins > 300) std::this_thread::sleep_for(std::chrono::microseconds(1));
    }
  }

 private:
  unsigned threads_;
  std::atomic<std::uint64_t> arrived_ = 0;
};

constexpr FilterOptions small_layers{.capacity = 50, .error_rate = 1e-9};

// It also stops before and after it reads the frozen layer, and between winning a key and queuing it.
VectorPath stepping_path() {
  VectorPath path = vector_paths().front();
  path.insert_hashes = [](Layers& layers, std::size_t first, std::uint64_t seed,
                          std::span<const Hash128> keys, bool* results) {
    Pipeline<SteppingPath>::insert(layers, first, seed, keys, results);
    SteppingPath::step();
  };
  path.in_shards = [](const Shards& shards, std::span<const Hash128> keys, bool* results) {
    SteppingPath::step();
    vector_paths().front().in_shards(shards, keys, results);
    SteppingPath::step();
  };
  return path;
}

bool insert_one(FreezingFilter& filter, Hash128 one) {
  bool won = false;
  filter.insert({&one, 1}, &won);
  return won;
}

}  // namespace

TEST_CASE("two threads suspended at any two steps of one insert have exactly one winner") {
  const bool batched = GENERATE(false, true);
  const Hash128 contested = key(0);
  bool first_suspended = true;
  int pairs = 0;
  for (int first_step = 0; first_suspended; ++first_step) {
    bool second_suspended = true;
    for (int second_step = 0; second_suspended; ++second_step, ++pairs) {
      Layers layers = make_layers(small_layers);
      for (std::uint64_t i = 1; i < 45; ++i) Probe<PortablePath>::insert(layers, key(i));
      SuspendedInsert first(layers, contested, first_step, batched);
      SuspendedInsert second(layers, contested, second_step, batched);
      first_suspended = first.suspended;
      second_suspended = second.suspended;
      const bool first_won = first.finish();
      const bool present_on_return = Probe<PortablePath>::contains(layers, contested);
      const bool second_won = second.finish();
      CAPTURE(batched, first_step, second_step);
      REQUIRE(first_won != second_won);
      REQUIRE(present_on_return);
    }
  }
  CHECK(pairs > 100);
}

TEST_CASE("a thread suspended mid-insert across a growth step is no second winner") {
  const bool batched = GENERATE(false, true);
  const std::size_t growth_steps = GENERATE(1, 3);
  const bool rival_inserts = GENERATE(true, false);
  int winners = 0;
  int rounds = 0;
  for (int step = 0;; ++step, ++rounds) {
    const Hash128 contested = key(absent - 1 - step);
    Layers layers = make_layers(small_layers);
    SuspendedInsert sleeper(layers, contested, step, batched);
    std::uint64_t others = 0;
    while (layers.count() < 2) Probe<PortablePath>::insert(layers, key(others++));
    const bool rival_won = rival_inserts && Probe<PortablePath>::insert(layers, contested);
    while (layers.count() <= growth_steps) Probe<PortablePath>::insert(layers, key(others++));
    const bool sleeper_won = sleeper.finish();
    CAPTURE(batched, growth_steps, step);
    REQUIRE_FALSE((rival_won && sleeper_won));
    REQUIRE(Probe<PortablePath>::contains(layers, contested));
    winners += rival_won || sleeper_won ? 1 : 0;
    if (!sleeper.suspended) break;
  }
  // Without a rival, the keys that fill the layer sometimes complete the sleeper's deciding word.
  CHECK(rounds > 8);
  CHECK(winners >= (rival_inserts ? rounds : rounds / 2));
}

TEST_CASE("a thread suspended mid-insert across a freeze holds up nobody, and loses no key") {
  enum class Rival { none, before_the_freeze, during_it };
  const Rival rival = GENERATE(Rival::none, Rival::before_the_freeze, Rival::during_it);
  int winners = 0;
  int step = 0;
  for (bool suspended = true; suspended; ++step) {
    const TempFolder folder;
    const Hash128 contested = key(absent - 1 - step);
    FreezingFilter filter(small_layers, {folder / "keys", {4, 1, 0}}, {}, stepping_path());
    std::uint64_t others = 0;
    const auto fill_a_layer = [&] {
      for (const std::uint64_t end = others + 60; others < end;) REQUIRE(insert_one(filter, key(others++)));
    };
    fill_a_layer();
    filter.freeze_all({});

    SuspendedInsert sleeper(step, [&] { return insert_one(filter, contested); });
    suspended = sleeper.suspended;
    bool rival_won = rival == Rival::before_the_freeze && insert_one(filter, contested);
    fill_a_layer();
    auto freeze = std::async(std::launch::async, [&] { filter.do_work({}); });
    // Long enough for a freeze that does not wait to get past the sleeper.
    CHECK((!suspended || freeze.wait_for(std::chrono::milliseconds(5)) == std::future_status::timeout));
    fill_a_layer();
    rival_won |= rival == Rival::during_it && insert_one(filter, contested);
    const bool sleeper_won = sleeper.finish();
    freeze.get();

    CAPTURE(rival, step);
    REQUIRE_FALSE((rival_won && sleeper_won));
    if (!rival_won && !sleeper_won) continue;
    ++winners;
    REQUIRE_FALSE(insert_one(filter, contested));
    filter.freeze_all({});
    REQUIRE(filter.layer_stats().size() == 2);
    REQUIRE_FALSE(insert_one(filter, contested));
  }
  CHECK(step > 10);
  CHECK(winners >= step / 2);
}

TEST_CASE("while layers are frozen, no key has two winners and no reader misses one") {
  constexpr std::uint64_t keys = 60'000;
  const TempFolder folder;
  ScalableBloom filter({.capacity = 100, .error_rate = 1e-12}, folder.path());
  std::vector<std::atomic<int>> wins(keys);
  std::atomic<std::uint64_t> missed = 0;
  in_parallel(3, [&](unsigned thread) {
    std::mt19937_64 random(thread);
    for (std::uint64_t i = 0; i < keys; ++i) {
      const std::uint64_t earlier = random() % (i + 1);
      wins[i] += filter.insert(key(i)) ? 1 : 0;
      if (wins[earlier] == 0) continue;
      missed += (i % 2 == 0 ? !filter.contains(key(earlier)) : filter.insert(key(earlier))) ? 1 : 0;
    }
  });
  CHECK(missed == 0);
  CHECK(std::count_if(wins.begin(), wins.end(), [](int count) { return count > 1; }) == 0);
  CHECK(std::count(wins.begin(), wins.end(), 0) < 200);
  filter.sync();
  CHECK(filter.layer_stats().front().keys > keys * 9 / 10);
}

TEST_CASE("threads in lockstep never both win a key") {
  const FilterKind kind = GENERATE(from_range(all_kinds));
  const bool batched = GENERATE(false, true);
  constexpr std::size_t per_round = 8;
  constexpr std::uint64_t keys = 4000 * per_round;
  Filter filter(kind, {.capacity = kind == FilterKind::scalable_bloom ? 16 : 4 * keys, .error_rate = 1e-9});
  std::vector<std::atomic<int>> wins(keys);
  Lockstep lockstep(2);
  in_parallel(2, [&](unsigned) {
    std::array<Hash128, per_round> round_keys{};
    std::array<bool, per_round> won{};
    for (std::uint64_t first = 0; first < keys; first += per_round) {
      for (std::size_t i = 0; i < per_round; ++i) round_keys[i] = key(first + i);
      lockstep.meet(first / per_round);
      if (batched) filter.insert_many(round_keys, won);
      for (std::size_t i = 0; i < per_round && !batched; ++i) won[i] = filter.insert(round_keys[i]);
      for (std::size_t i = 0; i < per_round; ++i) wins[first + i] += won[i] ? 1 : 0;
    }
  });
  CAPTURE(name_of(kind), batched);
  CHECK(std::count(wins.begin(), wins.end(), 2) == 0);
  CHECK(std::count(wins.begin(), wins.end(), 0) < 20);
  CHECK(count_present(filter, 0, keys) == keys);
}

TEST_CASE("many threads overfill no layer, and the counts come out exact") {
  Layers layers = make_layers({.capacity = 1, .error_rate = 1e-6});
  in_parallel(8, [&](unsigned thread) {
    count_true(thread * 2000, thread * 2000 + 10'000, [&](auto keys, auto& results) {
      vector_paths().back().insert_hashes(layers, 0, 0, keys, results.data());
    });
  });
  std::uint64_t counted = 0;
  for (std::size_t i = 0; i < layers.count(); ++i) {
    CHECK(layers[i].stats().keys <= layers[i].spec.capacity);
    CHECK(layers[i].stats().keys == layers[i].reserved);
    counted += layers[i].cells_in_use();
  }
  CHECK(counted == layers[0].count_in_use(bits_of(layers)));
  CHECK(layers.count() == 16);
}

TEST_CASE("a reader never misses a key while others are inserted, moved and erased") {
  const auto churn = [](auto filter, std::uint64_t steady, std::uint64_t passing) {
    insert_range(filter, 0, steady);
    std::atomic<bool> done = false;
    std::uint64_t missed = 0;
    in_parallel(2, [&](unsigned thread) {
      while (thread == 1 && !done) missed += steady - count_present(filter, 0, steady);
      for (std::uint64_t i = steady; thread == 0 && i < 100'000; ++i) {
        filter.insert(key(i));
        if (i >= steady + passing) filter.erase(key(i - passing));
      }
      done = true;
    });
    return missed;
  };
  // Tiny and fuller than its capacity, so that most inserts move a key that the reader is asking for.
  CHECK(churn(Cuckoo({.capacity = 16}), 30, 8) == 0);
  CHECK(churn(CountingBloom({.capacity = 100, .error_rate = 0.01}), 50, 50) == 0);
}

TEST_CASE("every vector path, single or batched, shared or not, gives the portable path's answers and bits") {
  const FilterOptions options{.capacity = 30, .error_rate = GENERATE(0.3, 1e-3, 1e-5, 1e-15), .seed = 5};
  const bool one_writer = GENERATE(false, true);
  std::mt19937_64 random(1);
  constexpr std::size_t count = 6000;
  std::vector<std::string> texts(count);
  for (std::size_t i = 0; i < count; ++i) texts[i] = "key " + std::to_string(random() % (i + 1));
  const std::vector<std::string_view> keys(texts.begin(), texts.end());

  Layers reference = make_layers(options);
  std::array<bool, count> is_new{};
  std::array<bool, count> present{};
  const VectorPath& portable = vector_paths().front();
  const std::size_t half = count / 2;
  for (std::size_t i = 0; i < half; ++i) is_new[i] = portable.insert(reference, hash_key(keys[i], 5));
  for (std::size_t i = 0; i < count; ++i) present[i] = portable.contains(reference, hash_key(keys[i], 5));

  for (const VectorPath& path : vector_paths()) {
    for (const std::size_t batch : {0, 1, 7, 300, 3000}) {
      CAPTURE(path.name, batch);
      Layers layers = make_layers(options);
      layers.has_one_writer = one_writer;
      std::array<bool, count> results{};
      for (std::size_t i = 0; i < half; i += std::max<std::size_t>(batch, 1)) {
        if (batch == 0) results[i] = path.insert(layers, hash_key(keys[i], 5));
        path.insert_keys(layers, 0, 5, std::span(keys).subspan(i, std::min(batch, half - i)), &results[i]);
      }
      CHECK((results == is_new));
      CHECK((bits_of(layers) == bits_of(reference)));
      CHECK(layers[0].stats().fill == reference[0].stats().fill);
      path.contains_keys(layers, 0, 5, keys, results.data());
      CHECK((results == present));
    }
  }
}
