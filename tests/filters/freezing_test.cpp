// A ScalableBloom with a directory, and the FreezingFilter behind it.
#include <seine/filters.h>
#include <sys/resource.h>

#include <csignal>
#include <random>
#include <seine/scalable_bloom.hpp>
#include <seine/static_filter.hpp>

#include "filters/src/freezing_filter.hpp"
#include "tests/filters/keys.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temp_folder.hpp"

using namespace seine;
using namespace seine::detail;
using namespace seine::test;
namespace fs = std::filesystem;

namespace {

// No key of these tests is mistaken for another.
constexpr FilterOptions exact{.capacity = 1000, .error_rate = 1e-12};

std::uint64_t insert_into(FreezingFilter& filter, std::uint64_t first, std::uint64_t end) {
  return count_true(first, end, [&](auto keys, auto& results) { filter.insert(keys, results.data()); });
}

std::uint64_t found_in(const FreezingFilter& filter, std::uint64_t first, std::uint64_t end) {
  return count_true(first, end, [&](auto keys, auto& results) { filter.contains(keys, results.data()); });
}

void flip_byte(const fs::path& path, double share) {
  std::string bytes = read_file(path);
  bytes[static_cast<std::size_t>(share * static_cast<double>(bytes.size() - 1))] ^= 1;
  write_file(path, bytes);
}

}  // namespace

TEST_CASE("the plan holds 28 bits a key at every size, with a full layer waiting") {
  const FreezePlan plan({}, max_shards);
  for (std::uint64_t keys = 10'000'000; keys < 20'000'000'000; keys += keys / 9) {
    std::uint64_t bytes = sizeof(Hash128) * 2 * plan.run_keys(keys);
    for (std::size_t i = 0; i < max_shards; ++i) {
      const auto [shape, capacity] = plan.shard(i, keys / max_shards);
      REQUIRE(error_rate_of(shape, static_cast<double>(capacity)) <= plan.frozen_rate());
      bytes += 8 * ShardLayout(shape, keys / max_shards).end + 4096;
    }
    std::vector<TableSpec> live;
    for (int i = 0; i < 2; ++i) bytes += live.emplace_back(plan.live_layer(keys, live).value()).bytes;
    CAPTURE(keys);
    CHECK(8 * bytes <= 28 * keys);
    while (live.size() < 20) live.push_back(plan.live_layer(keys, live).value());
    CHECK(unspent_rate(1e-6, live) > plan.frozen_rate());
  }
}

TEST_CASE("far below its capacity, a frozen layer makes almost no mistakes") {
  const TempFolder folder;
  FreezingFilter filter({}, {folder / "keys", {max_shards, 1, 0}}, {});
  insert_into(filter, 0, 20'000);
  filter.freeze_all({});
  CHECK(filter.error_rate() < 1e-10);
  CHECK(sum_of(filter.layer_stats()).bytes < 400'000);
}

TEST_CASE("through hundreds of freezes the rate holds, and no key that was new is missed") {
  const double asked = GENERATE(0.05, 1e-3);
  const TempFolder folder;
  FreezingFilter filter({.capacity = 100, .error_rate = asked}, {folder / "keys", {8, 1, 0}}, {});
  std::vector<Hash128> won;
  for (std::uint64_t first = 0; first < 100'000; first += 200) {
    count_true(first, first + 200, [&](auto keys, auto& results) {
      filter.insert(keys, results.data());
      for (std::size_t i = 0; i < keys.size(); ++i) {
        if (results[i]) won.push_back(keys[i]);
      }
    });
    filter.do_work({});
    REQUIRE(filter.error_rate() < asked);
  }
  const auto found = std::make_unique<bool[]>(won.size());
  filter.contains(won, found.get());
  CHECK(std::count(found.get(), found.get() + won.size(), false) == 0);

  const FilterStats stats = sum_of(filter.layer_stats());
  CHECK(stats.layers == 2);
  CHECK(stats.keys == won.size());
  CHECK(8 * static_cast<double>(stats.bytes) / 100'000 < 6 - std::log2(asked));
  const double trials = 1000 / asked;
  const auto claimed =
      static_cast<double>(found_in(filter, absent, absent + static_cast<std::uint64_t>(trials)));
  CHECK(claimed == Approx(trials * stats.error_rate).margin(3.5 * std::sqrt(claimed)));
}

TEST_CASE("once the freezing has caught up with a burst, the memory is as if there had been none") {
  const TempFolder folder;
  FreezingFilter filter({.capacity = 1000}, {folder / "keys", {8, 1, 0}}, {});
  const std::uint64_t count = GENERATE(100'000, 130'000);
  insert_into(filter, 0, count);
  CHECK(8 * sum_of(filter.layer_stats()).bytes > 60 * count);
  filter.do_work({});
  CHECK(8 * sum_of(filter.layer_stats()).bytes < 26 * count);
  CHECK_FALSE(filter.has_work());
}

TEST_CASE("a key that was mistaken for a repeat outlasts the freezes only if it is kept") {
  const bool keeps = GENERATE(false, true);
  const TempFolder folder;
  FreezingFilter filter({.capacity = 100, .error_rate = 0.3}, {folder / "keys", {2, 1, 0}}, {});
  for (std::uint64_t i = 0; i < 5000; ++i) {
    if (insert_into(filter, i, i + 1) == 0 && keeps) filter.keep(std::array{key(i)});
    filter.do_work({});
  }
  CHECK((found_in(filter, 0, 5000) == 5000) == keeps);
}

TEST_CASE("a filter whose file is gone or damaged fills a new one from its source, and only when it must") {
  const TempFolder folder;
  std::uint64_t inserted = 20'000;
  int listings = 0;
  const KeySource source = [&](const KeySink& take) {
    ++listings;
    for (std::uint64_t i = 0; i < inserted; ++i) take(std::array{key(i)});
  };
  const auto open = [&](std::optional<FreezingFilter::Saved> saved) {
    return std::make_unique<FreezingFilter>(exact, FingerprintFile(folder / "keys", {16, 1, 0}),
                                            std::move(saved));
  };
  auto filter = open({});
  insert_into(*filter, 0, inserted);
  filter->save(folder / "saved", source);
  const auto grow_to = [&](std::uint64_t end) {
    while (inserted < end) {
      inserted += insert_into(*filter, inserted, inserted + 200);
      filter->do_work(source);
      REQUIRE(filter->layer_stats().front().error_rate <= exact.error_rate * 7 / 8);
    }
  };

  SECTION("gone between two runs") {
    fs::remove(folder / "keys");
    filter = open(FreezingFilter::Saved::load(folder / "saved", exact));
    grow_to(22'000);
    CHECK(listings == 0);
    filter->save(folder / "saved", source);
    filter = open(FreezingFilter::Saved::load(folder / "saved", exact));
  }
  SECTION("deleted during a run") { fs::remove(folder / "keys"); }
  SECTION("damaged") { flip_byte(folder / "keys", 0.5); }
  grow_to(90'000);
  CHECK(listings == 1);
  CHECK(found_in(*filter, 0, inserted) == inserted);
  CHECK(filter->error_rate() < exact.error_rate);
}

TEST_CASE("a directory gives back its keys, and what was frozen is not built again") {
  const TempFolder folder;
  std::uint64_t count = 0;
  for (const std::uint64_t more : {0, 10, 50'000, 0, 3000}) {
    ScalableBloom filter(exact, folder / "a/b");
    CHECK(filter.stats().keys == count);
    CHECK(insert_range(filter, 0, count + more) == more);
    count += more;
  }
  // The last byte is a key's, and only a rebuild reads those.
  flip_byte(folder / "a/b/fingerprints", 1);
  CHECK(count_present(ScalableBloom(exact, folder / "a/b"), 0, 2 * count) == count);
  fs::remove(folder / "a/b/frozen.filter");
  CHECK_THROWS_WITH(ScalableBloom(exact, folder / "a/b"), ContainsSubstring("fingerprints is damaged"));
}

TEST_CASE("a copy of the directory has every key that was synced, whatever became of later writes") {
  std::mt19937_64 random(GENERATE(range(0, 3)));
  const TempFolder folder;
  ScalableBloom filter(exact, folder / "live");
  for (std::uint64_t count = 0, round = 0; round < 8; ++round) {
    count += insert_range(filter, count, count + random() % (std::uint64_t{1} << random() % 16));
    filter.sync();
    filter.sync();
    fs::remove_all(folder / "copy");
    fs::copy(folder / "live", folder / "copy");
    for (const char* name : {"fingerprints", "journal"})
      std::ofstream(folder / "copy" / name, std::ios::app) << std::string(random() % 9000, 'x');
    REQUIRE(count_present(ScalableBloom(exact, folder / "copy"), 0, count) == count);
  }
}

TEST_CASE("a directory says what is wrong with it, and loses nothing") {
  const TempFolder folder;
  {
    ScalableBloom filter(exact, folder.path());
    insert_range(filter, 0, 5000);
    CHECK_THROWS_WITH(ScalableBloom(exact, folder.path()), ContainsSubstring("another filter is using"));
  }
  CHECK_THROWS_WITH(ScalableBloom({.seed = 1}, folder.path()), ContainsSubstring("another seed than 1"));
  CHECK_THROWS_WITH(ScalableBloom({.key_form = KeyForm::canonical}, folder.path()),
                    ContainsSubstring("the form raw, not canonical"));
  const std::string whole = read_file(folder / "fingerprints");
  write_file(folder / "fingerprints", whole.substr(0, whole.size() - 1));
  CHECK_THROWS_WITH(ScalableBloom(exact, folder.path()), ContainsSubstring("cut short"));
  fs::remove(folder / "fingerprints");
  CHECK_THROWS_WITH(ScalableBloom(exact, folder.path()), ContainsSubstring("is missing"));
  CHECK_THROWS_WITH(ScalableBloom({.error_rate = 0.01}, folder.path()), ContainsSubstring("is missing"));
  write_file(folder / "fingerprints", whole);

  SECTION("a damaged frozen layer is rebuilt") { flip_byte(folder / "frozen.filter", 0.9); }
  SECTION("so is one for another rate") {
    CHECK(ScalableBloom({.capacity = 100, .error_rate = 0.01}, folder.path()).error_rate() ==
          Approx(0.006).margin(0.003));
  }
  CHECK(count_present(ScalableBloom(exact, folder.path()), 0, 10'000) == 5000);

  const TempFolder other;
  CHECK(ScalableBloom({}, other / "with the defaults").insert("a"));
  write_file(other / "journal", "a user's own file");
  CHECK_THROWS_WITH(ScalableBloom(exact, other.path()), ContainsSubstring("has other files"));
  CHECK(read_file(other / "journal") == "a user's own file");
}

TEST_CASE("on a full disk, inserts fail until a sync succeeds, and no key is lost") {
  const TempFolder folder;
  std::optional<ScalableBloom> filter(std::in_place, exact, folder.path());
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{100'000, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  std::uint64_t count = 0;
  try {
    while (count < 100'000'000 && filter->insert(key(count))) ++count;
  } catch (const std::system_error& error) {
    CHECK(error.code().value() == EFBIG);
  }
  CHECK_THROWS_AS(filter->sync(), std::system_error);
  setrlimit(RLIMIT_FSIZE, &before);
  filter->sync();
  CHECK(insert_range(*filter, 0, count + 10) == 10);
  filter.reset();
  CHECK(count_present(ScalableBloom(exact, folder.path()), 0, count + 10) == count + 10);
}

TEST_CASE("under a memory limit the rate holds while there is room, and the memory after that too") {
  const std::uint64_t limit = GENERATE(4000, 60'000);
  const bool has_repeats = GENERATE(false, true);
  const TempFolder folder;
  FreezingFilter filter({.error_rate = 1e-4, .memory_limit = limit}, {folder / "keys", {1, 1, 0}}, {});
  const std::uint64_t room = filter.room();
  CHECK(room > limit * 8 / 26);
  std::uint64_t count = 0;
  for (; count < 10 * room; count += limit / 200) {
    count_true(count, count + limit / 200, [&](auto keys, auto&) { filter.keep(keys); });
    if (has_repeats) count_true(count, count + limit / 200, [&](auto keys, auto&) { filter.keep(keys); });
    filter.do_work({});
    REQUIRE(sum_of(filter.layer_stats()).bytes <= limit + limit / 20);
    REQUIRE((filter.room() == 0 || filter.error_rate() < 1e-4));
  }
  CHECK(filter.error_rate() > 0.5);
  CHECK(found_in(filter, 0, count) == count);
}

// Made with the seed 42 from the keys "1" to "100", and copied after "101" to "110" were added and synced.
TEST_CASE("a directory of version 1 stays readable") {
  const TempFolder folder;
  fs::copy(SEINE_FIXTURES "/filters/directory-v1", folder.path());
  if (GENERATE(false, true)) fs::remove(folder / "frozen.filter");
  const ScalableBloom filter({.seed = 42}, folder.path());
  for (int i = 1; i <= 200; ++i) CHECK(filter.contains(std::to_string(i)) == (i <= 110));
}

TEST_CASE("C has directories and static filters") {
  const TempFolder folder;
  const seine_options options{SEINE_SCALABLE_BLOOM, 1000, 1e-9, 0, 0};
  seine_filter* filter = nullptr;
  bool answer = false;
  for (const bool is_first : {true, false}) {
    REQUIRE(seine_filter_open_directory(&options, (folder / "seen").c_str(), &filter) == SEINE_OK);
    CHECK((seine_filter_insert(filter, "a", 1, &answer) == SEINE_OK && answer == is_first));
    CHECK(seine_filter_sync(filter) == SEINE_OK);
    CHECK(seine_filter_save(filter, (folder / "saved").c_str()) == SEINE_OK);
    seine_filter_free(filter);
  }
  const seine_key one{"a", 1};
  const bool builds = GENERATE(false, true);
  REQUIRE((builds ? seine_filter_build(&options, &one, 1, &filter)
                  : seine_filter_load((folder / "saved").c_str(), &filter)) == SEINE_OK);
  CHECK((seine_filter_contains(filter, "a", 1, &answer) == SEINE_OK && answer));
  CHECK((seine_filter_contains(filter, "b", 1, &answer) == SEINE_OK && !answer));
  CHECK(seine_filter_insert(filter, "b", 1, &answer) == SEINE_UNSUPPORTED);
  seine_filter_free(filter);
}
