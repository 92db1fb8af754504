// Sizing, and whether the filters err as often as they say.
#include <limits>
#include <seine/bloom.hpp>
#include <seine/scalable_bloom.hpp>
#include <seine/sizing.hpp>

#include "filters/src/growth.hpp"
#include "tests/filters/keys.hpp"
#include "tests/support/catch.hpp"

using namespace seine;
using namespace seine::test;

TEST_CASE("the textbook's figures") {
  const TextbookShape percent = textbook_shape(10'000'000, 0.01);
  CHECK(percent.bits == 95'850'584);
  CHECK(percent.hashes == 7);
  CHECK(error_rate_of(percent, 1e7) == Approx(0.01).epsilon(0.01));
  CHECK(error_rate_of(percent, 3e7) == Approx(0.44).margin(0.005));
  const TextbookShape permille = textbook_shape(10'000'000, 0.001);
  CHECK(permille.bits == 143'775'876);
  CHECK(permille.hashes == 10);
}

TEST_CASE("a blocked shape is the smallest of its width that keeps the rate") {
  const std::uint64_t keys = GENERATE(1ULL, 1000ULL, 10'000'000ULL, 50'000'000'000ULL);
  const double rate = GENERATE(0.5, 1e-2, 1e-6, 1e-20);
  const unsigned cell_bits = GENERATE(1U, 4U);
  BlockedShape shape = blocked_shape(keys, rate, cell_bits);
  CHECK(error_rate_of(shape, static_cast<double>(keys)) <= rate);
  CHECK(capacity_of(shape, rate) >= keys);
  CHECK(shape.cells() >= textbook_shape(keys, rate).bits);
  if (--shape.blocks > 0) CHECK(error_rate_of(shape, static_cast<double>(keys)) > rate);
}

TEST_CASE("the two ways to compute a blocked rate meet") {
  const BlockedShape shape{GENERATE(1U, 2U, 1000U), 1, GENERATE(1U, 4U)};
  const double border = 4 * static_cast<double>(shape.blocks);
  CHECK(error_rate_of(shape, border * (1 - 1e-9)) / error_rate_of(shape, border) == Approx(1).epsilon(1e-4));
  CHECK(error_rate_of(shape, 0) == 0);
}

TEST_CASE("each type errs as its formula says, and as it reports") {
  const FilterKind kind = GENERATE(from_range(all_kinds));
  const double asked = GENERATE(0.02, 0.001);
  CAPTURE(name_of(kind), asked);
  constexpr std::uint64_t keys = 100'000;
  Filter filter(kind, {.capacity = keys, .error_rate = asked});
  insert_range(filter, 0, keys);
  CHECK(count_present(filter, 0, keys) == keys);

  const double formula =
      kind == FilterKind::cuckoo ? error_rate_of(cuckoo_shape(keys, asked), keys)
      : kind == FilterKind::scalable_bloom
          ? error_rate_of(first_layer_shape(keys, asked), keys)
          : error_rate_of(blocked_shape(keys, asked, kind == FilterKind::bloom ? 1 : 4), keys);
  const Measured measured(filter, 400'000);
  CAPTURE(measured.rate, formula, filter.error_rate());
  CHECK(formula <= asked);
  CHECK(measured.allows(formula));
  CHECK(measured.allows(filter.error_rate()));
}

TEST_CASE("grown a thousandfold, the rate is under the bound and as stated") {
  const double asked = GENERATE(1e-2, 2e-3);
  ScalableBloom filter({.capacity = 200, .error_rate = asked});
  constexpr std::uint64_t keys = 204'000;
  const std::uint64_t told_new = insert_range(filter, 0, keys);
  const FilterStats stats = filter.stats();
  CHECK(stats.layers >= 10);
  CHECK(stats.keys == told_new);
  CHECK(count_present(filter, 0, keys) == keys);

  const Measured measured(filter, 1200 / asked);
  CAPTURE(asked, measured.rate, stats.error_rate);
  CHECK(measured.high < asked);
  CHECK(stats.error_rate / measured.rate == Approx(1).margin(0.2));
  CHECK(stats.error_rate == filter.error_rate());
}

TEST_CASE("at 1e-6, a filter in memory never grows to more than 60 bits a key") {
  const FilterOptions options{.capacity = GENERATE(1000U, 64'000U, 1'000'000U, 77'000'000U)};
  std::vector<detail::TableSpec> layers{detail::plan_first_layer(options)};
  std::uint64_t bytes = layers.back().bytes;
  for (std::uint64_t keys = options.capacity; keys < 20'000'000'000; keys += layers.back().capacity) {
    bytes += layers.emplace_back(detail::plan_layer(options, layers).value()).bytes;
    CAPTURE(options.capacity, keys);
    CHECK((bytes < 200'000 || 8 * bytes <= 60 * keys));
  }
  CHECK(detail::unspent_rate(options.error_rate, layers) > 0);
}

TEST_CASE("the rate, summed over the inserts, foretells the keys that are lost") {
  const std::uint64_t memory_limit = GENERATE(0, 20'000);
  ScalableBloom filter({.capacity = 1000, .error_rate = 0.05, .memory_limit = memory_limit});
  double expected = 0;
  double lost = 0;
  for (std::uint64_t i = 0; i < 60'000; ++i) {
    expected += filter.error_rate();
    lost += filter.insert(key(i)) ? 0 : 1;
  }
  CHECK(lost > 1000);
  CHECK(lost / expected == Approx(1).margin(0.08));
}

TEST_CASE("a Bloom filled three times over knows its rate and its keys") {
  Bloom filter({.capacity = 30'000, .error_rate = 0.01});
  const std::uint64_t told_new = insert_range(filter, 0, 90'000);
  const Measured measured(filter, 20'000);
  CHECK(measured.allows(filter.error_rate()));
  CHECK(measured.allows(error_rate_of(blocked_shape(30'000, 0.01), 90'000)));
  CHECK(told_new < 85'000);
  CHECK(static_cast<double>(filter.estimated_keys()) == Approx(90'000).epsilon(0.02));
  CHECK(filter.stats().fill == Approx(0.9).margin(0.02));
  CHECK(count_present(filter, 0, 90'000) == 90'000);
}

TEST_CASE("at its memory limit a filter stops growing, and says what that costs") {
  const std::uint64_t limit = GENERATE(2'000, 33'333, 100'000);
  ScalableBloom filter({.capacity = 1000, .error_rate = 0.01, .memory_limit = limit});
  const std::uint64_t room = filter.room();
  std::uint64_t offered = 0;
  while (filter.room() > 0) filter.insert(key(offered++));
  CHECK(filter.stats().keys == room);
  CHECK(filter.stats().bytes <= limit);
  CHECK(filter.stats().bytes > limit - 512);
  CHECK(filter.error_rate() < 0.01);
  CHECK(filter.error_rate() > 0.006);

  const FilterStats full = filter.stats();
  insert_range(filter, offered, 3 * offered);
  CHECK(filter.room() == 0);
  CHECK(filter.stats().bytes == full.bytes);
  CHECK(filter.error_rate() / Measured(filter, 20'000).rate == Approx(1).margin(0.1));
  CHECK(filter.error_rate() > 0.1);
  CHECK(count_present(filter, 0, 3 * offered) == 3 * offered);
  CHECK(ScalableBloom().room() == UINT64_MAX);
}

TEST_CASE("the largest capacity for some bytes fits them, and one more does not") {
  const std::uint64_t bytes = GENERATE(200, 4096, 1'000'000);
  const double rate = GENERATE(0.99, 0.05, 1e-6);
  const std::uint64_t capacity = ScalableBloom::largest_capacity(bytes, rate);
  CHECK(ScalableBloom({capacity, rate, 0, bytes}).room() >= capacity);
  CHECK_THROWS_WITH(ScalableBloom({capacity + 1, rate, 0, bytes}),
                    ContainsSubstring("memory limit of " + std::to_string(bytes)));
  CHECK(ScalableBloom::largest_capacity(63, rate) == 0);
}

TEST_CASE("impossible options are refused by value") {
  const FilterKind kind = GENERATE(from_range(all_kinds));
  CHECK_THROWS_WITH(Filter(kind, {.capacity = 0}), ContainsSubstring("not 0"));
  CHECK_THROWS_WITH(Filter(kind, {.error_rate = 0}), ContainsSubstring("and 0 does not"));
  CHECK_THROWS_WITH(Filter(kind, {.error_rate = 1}), ContainsSubstring("and 1 does not"));
  CHECK_THROWS_WITH(Filter(kind, {.error_rate = -0.25}), ContainsSubstring("-0.25"));
  CHECK_THROWS_WITH(Filter(kind, {.error_rate = 1e-30}), ContainsSubstring("1e-30"));
  CHECK_THROWS_WITH(Filter(kind, {.error_rate = std::numeric_limits<double>::quiet_NaN()}),
                    ContainsSubstring("nan"));
  CHECK_THROWS_WITH(Filter(kind, {.memory_limit = 1000}), ContainsSubstring("limit of 1000"));
  CHECK_THROWS_WITH(Filter(kind, {.capacity = UINT64_MAX}), ContainsSubstring("18446744073709551615"));
  // More than a process can address, however much the system overcommits.
  CHECK_THROWS_WITH(Filter(kind, {.capacity = 50'000'000'000'000}), ContainsSubstring("50000000000000 keys"));
}
