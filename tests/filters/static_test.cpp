// StaticFilter, and the shards that it shares with the frozen layer.
#include <random>
#include <seine/static_filter.hpp>
#include <set>

#include "filters/src/vector_path.hpp"
#include "tests/filters/keys.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temp_folder.hpp"

using namespace seine;
using namespace seine::detail;
using namespace seine::test;

namespace {

std::vector<Hash128> first_keys(std::uint64_t count) {
  std::vector<Hash128> keys(count);
  for (std::uint64_t i = 0; i < count; ++i) keys[i] = key(i);
  return keys;
}

}  // namespace

TEST_CASE("a shard that takes batches is the set of their short hashes, on every vector path") {
  std::mt19937_64 random(GENERATE(range(0, 40)));
  // From a few crowded buckets to many empty ones, and from no remainder to the longest.
  const StaticShape shape{1 + random() % (std::uint64_t{1} << random() % 15),
                          std::array{0U, 1U, 7U, 20U, 33U, 63U, 64U}[random() % 7]};
  const auto entry_of = [&](Hash128 of) {
    const ShardKey short_key(of, 1);
    return std::pair(scale(short_key.position, shape.buckets),
                     short_key.bits & lowest_bits(shape.remainder_bits));
  };
  const std::vector<Hash128> all = first_keys(2000);
  std::set<std::pair<std::uint64_t, std::uint64_t>> model;
  const auto some_keys = [&] {
    std::vector<ShardKey> keys(random() % (std::size_t{1} << random() % 10));
    for (ShardKey& each : keys) {
      const Hash128 chosen = all[random() % all.size()];
      each = {chosen, 1};
      model.insert(entry_of(chosen));
    }
    return keys;
  };

  std::vector<ShardKey> batch = some_keys();
  Tables first;
  first.push_back(build_shard(shape, 1000, batch));
  Shards shards(std::move(first));
  for (int round = 0; round < 4; ++round) {
    std::array<bool, 2000> expected{};
    std::ranges::transform(all, expected.begin(), [&](Hash128 of) { return model.contains(entry_of(of)); });
    for (const VectorPath& path : vector_paths()) {
      std::array<bool, 2000> found{};
      path.in_shards(shards, all, found.data());
      CAPTURE(shape.buckets, shape.remainder_bits, round, path.name);
      REQUIRE((found == expected));
    }
    REQUIRE(shards.stats().keys == model.size());
    batch = some_keys();
    shards.replace(0, merge_shard(shards[0], batch));
  }
}

TEST_CASE("a static filter has its keys, errs as it says, and is near the floor") {
  const double asked = GENERATE(0.3, 0.01, 1e-3, 1e-6, 1e-20);
  constexpr std::uint64_t count = 200'000;
  const StaticFilter filter(first_keys(count), {.error_rate = asked});
  CHECK(count_present(filter, 0, count) == count);
  CHECK(filter.error_rate() <= asked);
  CHECK(Measured(filter, 300'000).low <= filter.error_rate());
  if (asked > 1e-4) CHECK(Measured(filter, 300'000).allows(filter.error_rate()));
  const double bits = 8 * static_cast<double>(filter.stats().bytes) / count;
  CHECK(bits < -std::log2(asked) + (asked < 1e-19 ? 5.5 : 2.35));
  CHECK(filter.stats().layers == 1);
}

TEST_CASE("a static filter is the same however its list is given") {
  const std::vector<std::string> texts{"a", "b", "a", ""};
  const StaticFilter of_texts(std::vector<std::string_view>(texts.begin(), texts.end()), {.seed = 7});
  CHECK(of_texts.stats().keys == 3);
  CHECK((of_texts.contains("a") && of_texts.contains("") && !of_texts.contains("c")));
  CHECK_FALSE(StaticFilter(std::span<const Hash128>()).contains("a"));

  const std::vector<Hash128> keys = first_keys(150'000);
  const auto twice = [&](const StaticFilter::KeySink& take) {
    take(keys);
    take(keys);
  };
  const StaticFilter listed({.capacity = keys.size()}, twice);
  CHECK(listed.stats().bytes == StaticFilter(keys).stats().bytes);
  CHECK(count_present(listed, 0, 2 * keys.size()) == count_present(StaticFilter(keys), 0, 2 * keys.size()));
  CHECK_THROWS_WITH(StaticFilter({.capacity = 1000}, twice), ContainsSubstring("capacity of 1000 keys"));
  CHECK_THROWS_WITH(StaticFilter(keys, {.memory_limit = 1000}), ContainsSubstring("limit of 1000"));
  CHECK_THROWS_WITH(Filter(FilterKind::static_filter, FilterOptions()), ContainsSubstring("from a list"));
}

TEST_CASE("a saved static filter loads and opens, and never answers from damage") {
  const TempFolder folder;
  constexpr std::uint64_t count = 2'000'000;
  const StaticFilter filter(first_keys(count), {.error_rate = 1e-20});
  filter.save(folder / "a");
  StaticFilter::load(folder / "a").save(folder / "b");
  CHECK((read_file(folder / "a") == read_file(folder / "b")));
  CHECK(count_present(ReadOnlyFilter::open(folder / "a"), 0, 10'000) == 10'000);

  std::string bytes = read_file(folder / "a");
  bytes[bytes.size() - 20'000] ^= 1;
  write_file(folder / "a", bytes);
  const ReadOnlyFilter opened = ReadOnlyFilter::open(folder / "a");
  int refused = 0;
  for (std::uint64_t i = 0; i < 400; ++i) {
    try {
      const bool found = opened.contains(key(i));
      REQUIRE(found);
    } catch (const BadFilterFile&) {
      ++refused;
    }
  }
  CHECK(refused == Approx(200).margin(35));  // one shard of two
}
