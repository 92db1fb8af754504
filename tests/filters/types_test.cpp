// What each type does, on one thread.
#include <seine/filters.h>

#include <cerrno>
#include <map>
#include <random>
#include <seine/bloom.hpp>
#include <seine/counting_bloom.hpp>
#include <seine/cuckoo.hpp>
#include <seine/scalable_bloom.hpp>

#include "tests/filters/keys.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temp_folder.hpp"

using namespace seine;
using namespace seine::test;

TEST_CASE("the hash is XXH3's") { CHECK(hash_key("") == Hash128{0x6001C324468D497F, 0x99AA06D3014798D8}); }

TEST_CASE("every type speaks the same vocabulary") {
  Filter made(GENERATE(from_range(all_kinds)), {.capacity = 100, .seed = 9});
  Filter filter = std::move(made);
  CHECK_FALSE(filter.contains("a"));
  CHECK(filter.error_rate() == 0);
  CHECK(filter.insert("a"));
  CHECK(filter.contains(hash_key("a", 9)));
  CHECK_FALSE(filter.contains(hash_key("a")));

  const std::array<std::string_view, 5> keys{"b", "a", "", "b", {"b\0", 2}};
  std::array<bool, 5> results{};
  filter.contains_many(keys, results);
  CHECK(results == std::array{false, true, false, false, false});
  filter.insert_many(keys, results);
  CHECK(results == std::array{true, false, true, false, true});
  CHECK_THROWS_AS(filter.insert_many(keys, std::span(results).first(4)), std::invalid_argument);
}

TEST_CASE("a filter ignores the low 16 bits of a hash's high half, and no others") {
  Filter filter(GENERATE(from_range(all_kinds)), {.capacity = 100});
  const Hash128 hash = key(1);
  filter.insert(hash);
  for (unsigned bit = 0; bit < 64; ++bit) {
    CHECK(filter.contains(Hash128{hash.low, hash.high ^ 1ULL << bit}) == (bit < 16));
    CHECK_FALSE(filter.contains(Hash128{hash.low ^ 1ULL << bit, hash.high}));
  }
}

TEST_CASE("a merge equals one filter that was given all the keys") {
  std::mt19937_64 random(GENERATE(range(0, 8)));
  const FilterOptions options{1000 + random() % 3000, std::pow(0.1, 1 + random() % 8), random()};
  const std::uint64_t overlap_start = random() % 500;
  const std::uint64_t overlap_end = 500 + random() % 400;
  Bloom left(options);
  Bloom right(options);
  Bloom whole(options);
  insert_range(left, 0, overlap_end);
  insert_range(right, overlap_start, 1000);
  insert_range(whole, 0, 1000);

  const TempFolder folder;
  right.save(folder / "right");
  left.merge(ReadOnlyFilter::open(folder / "right"));
  left.merge(left);
  CHECK(count_present(left, 0, 1000) == 1000);
  CHECK(left.stats().fill == whole.stats().fill);
  CHECK(static_cast<double>(left.stats().keys) == Approx(1000).epsilon(0.05));
}

TEST_CASE("unlike filters are not merged") {
  Bloom filter({.capacity = 1000});
  CHECK_THROWS_WITH(filter.merge(Bloom({.capacity = 2000})), ContainsSubstring("capacity 2000"));
  CHECK_THROWS_WITH(filter.merge(Bloom({.capacity = 1000, .seed = 3})), ContainsSubstring("seed 3"));
  CHECK_THROWS_WITH(filter.merge(Cuckoo({.capacity = 1000})), ContainsSubstring("cuckoo"));
}

TEMPLATE_TEST_CASE("inserting and erasing follow a multiset", "", CountingBloom, Cuckoo) {
  // At the poor rate many keys collide, which must only ever raise a count.
  const double rate = GENERATE(0.2, 1e-3, 1e-5, 1e-12);
  TestType filter({.capacity = 1500, .error_rate = rate});
  std::map<std::uint64_t, unsigned> model;
  std::mt19937_64 random(2);
  for (int step = 0; step < 10'000; ++step) {
    const std::uint64_t number = random() % 600;
    unsigned& count = model[number];
    if (count < 2 && random() % 2 == 0) {
      const bool was_present = filter.contains(key(number));
      REQUIRE(filter.insert(key(number)) == !was_present);
      ++count;
    } else if (count > 0) {
      REQUIRE(filter.erase(key(number)));
      --count;
    }
    const std::uint64_t asked = random() % 600;
    REQUIRE(filter.count(key(asked)) >= model[asked]);
    if (rate < 1e-9) REQUIRE(filter.count(key(asked)) == model[asked]);
  }
  for (auto [number, count] : model) {
    while (count-- > 0) REQUIRE(filter.erase(key(number)));
  }
  CHECK(filter.stats().keys == 0);
  if (rate < 0.1) CHECK(filter.stats().fill == 0);
  if (rate < 0.1) CHECK_FALSE(filter.erase("never inserted"));
}

TEST_CASE("a saturated counter stays so, and loses no key") {
  CountingBloom filter({.capacity = 20, .error_rate = 0.01});
  insert_range(filter, 0, 20);
  for (int i = 0; i < 100; ++i) filter.insert("hot");
  CHECK(filter.count("hot") == 15);
  for (int i = 0; i < 100; ++i) filter.erase("hot");
  CHECK(filter.count("hot") == 15);
  CHECK(count_present(filter, 0, 20) == 20);
}

TEST_CASE("a full Cuckoo says so, past its capacity, and loses no key") {
  const std::uint64_t capacity = GENERATE(1, 10, 100, 1000, 20'000);
  Cuckoo filter({.capacity = capacity, .error_rate = GENERATE(0.05, 1e-2, 2e-4, 1e-8)});
  std::vector<std::string> texts(2 * capacity + 100);
  for (std::size_t i = 0; i < texts.size(); ++i) texts[i] = std::to_string(i);
  const std::vector<std::string_view> keys(texts.begin(), texts.end());
  const auto storage = std::make_unique<bool[]>(keys.size());
  const std::span results(storage.get(), keys.size());
  std::size_t taken = 0;
  try {
    filter.insert_many(keys, results);
  } catch (const FilterFull& full) {
    CHECK_THAT(full.what(), ContainsSubstring("is full"));
    taken = full.taken;
  }
  REQUIRE(taken >= capacity);
  CHECK(filter.stats().keys == taken);
  filter.contains_many(std::span(keys).first(taken), results);
  CHECK(std::ranges::count(results.first(taken), false) == 0);
}

TEST_CASE("a Cuckoo holds a bounded number of copies of one key") {
  Cuckoo filter({.capacity = 1000, .error_rate = 1e-8});
  for (int i = 0; i < 100; ++i) CHECK(filter.insert_if_absent("once") == (i == 0));
  CHECK(filter.count("once") == 1);
  for (int i = 0; i < 8; ++i) filter.insert("often");
  CHECK_THROWS_WITH(filter.insert("often"), ContainsSubstring("8 copies"));
}

TEST_CASE("the C interface gives each failure its status") {
  const TempFolder folder;
  const std::string path = folder / "filter";
  seine_filter* filter = nullptr;
  seine_options options{SEINE_CUCKOO, 0, 1e-8, 7, 0};
  CHECK(seine_filter_create(&options, &filter) == SEINE_INVALID_ARGUMENT);
  CHECK_THAT(seine_last_error(), ContainsSubstring("capacity"));
  options.capacity = UINT64_MAX;
  CHECK(seine_filter_create(&options, &filter) == SEINE_OUT_OF_MEMORY);
  CHECK(seine_filter_insert(nullptr, "a", 1, nullptr) == SEINE_INVALID_ARGUMENT);
  const seine_status missing = seine_filter_load(path.c_str(), &filter);
  const int why = errno;
  CHECK(missing == SEINE_IO_ERROR);
  CHECK(why == ENOENT);
  write_file(path, "not a filter");
  CHECK(seine_filter_open(path.c_str(), &filter) == SEINE_BAD_FILE);
  CHECK(filter == nullptr);

  options.capacity = 200;
  REQUIRE(seine_filter_create(&options, &filter) == SEINE_OK);
  CHECK(seine_filter_merge(filter, filter) == SEINE_UNSUPPORTED);
  std::array<seine_hash, 400> hashes{};
  for (std::size_t i = 0; i < hashes.size(); ++i) seine_hash_key(&i, sizeof i, 7, &hashes[i]);
  std::array<bool, 400> results{};
  std::size_t taken = 0;
  CHECK(seine_filter_insert_hashes(filter, hashes.data(), 400, results.data(), &taken) == SEINE_FULL);
  seine_stats stats{};
  CHECK(seine_filter_stats(filter, &stats) == SEINE_OK);
  CHECK(stats.keys == taken);
  CHECK(seine_filter_save(filter, path.c_str()) == SEINE_OK);
  seine_filter_free(filter);

  REQUIRE(seine_filter_open(path.c_str(), &filter) == SEINE_OK);
  CHECK(seine_filter_insert(filter, "a", 1, nullptr) == SEINE_UNSUPPORTED);
  CHECK(seine_filter_contains_hashes(filter, hashes.data(), 400, results.data()) == SEINE_OK);
  CHECK(static_cast<std::size_t>(std::ranges::count(results, true)) == taken);
  seine_filter_free(filter);
}

TEST_CASE("the C interface inserts, counts and erases") {
  const TempFolder folder;
  const std::string path = folder / "filter";
  CountingBloom({.capacity = 100, .seed = 7}).save(path);
  seine_filter* filter = nullptr;
  REQUIRE(seine_filter_load(path.c_str(), &filter) == SEINE_OK);
  seine_options options{};
  CHECK(seine_filter_options(filter, &options) == SEINE_OK);
  CHECK((options.kind == SEINE_COUNTING_BLOOM && options.seed == 7));
  int form = 0;
  CHECK(seine_filter_key_form(filter, &form) == SEINE_OK);
  CHECK(form == SEINE_KEYS_RAW);

  const std::array<seine_key, 3> keys{{{"a", 1}, {nullptr, 0}, {"a", 1}}};
  std::array<bool, 3> results{};
  CHECK(seine_filter_insert_many(filter, keys.data(), 3, results.data(), nullptr) == SEINE_OK);
  CHECK(results == std::array{true, true, false});
  unsigned count = 0;
  CHECK(seine_filter_count(filter, "a", 1, &count) == SEINE_OK);
  CHECK(count == 2);
  CHECK(seine_filter_erase(filter, "", 0, nullptr) == SEINE_OK);
  CHECK(seine_filter_contains_many(filter, keys.data(), 3, results.data()) == SEINE_OK);
  CHECK(results == std::array{true, false, true});
  seine_filter_free(filter);
}
