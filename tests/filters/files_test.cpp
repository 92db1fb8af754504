#include <sys/resource.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <functional>
#include <random>
#include <seine/bloom.hpp>
#include <seine/scalable_bloom.hpp>
#include <seine/static_filter.hpp>

#include "filters/src/format.hpp"
#include "tests/filters/keys.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temp_folder.hpp"

using namespace seine;
using namespace seine::test;

namespace {

std::filesystem::path fixture(FilterKind kind) {
  return SEINE_FIXTURES "/filters/" + std::string(name_of(kind)) +
         (kind == FilterKind::static_filter ? "-v2.filter" : "-v1.filter");
}

// The file with a changed header, under a checksum that is right.
std::string forged(const std::filesystem::path& path,
                   const std::function<void(detail::FileLayout&)>& change) {
  detail::FileLayout layout = detail::read_layout(detail::OsFile(path));
  change(layout);
  layout.header.checksum = layout.header_checksum();
  std::string bytes = read_file(path);
  std::memcpy(bytes.data(), &layout.header, 64);
  std::memcpy(bytes.data() + 64, layout.records.data(), 64 * layout.records.size());
  return bytes;
}

}  // namespace

TEST_CASE("a filter that is saved and loaded goes on as if it had not been") {
  const FilterKind kind = GENERATE(from_range(all_kinds));
  std::mt19937_64 random(GENERATE(range(0, 4)));
  const std::uint64_t keys = 100 + random() % 20'000;
  const bool grows = kind == FilterKind::scalable_bloom;
  const FilterOptions options{grows ? 1 + random() % 100 : keys, std::pow(0.1, 1 + random() % 9), random(),
                              grows && random() % 2 == 0 ? 5000U : 0U};
  const std::uint64_t before = random() % keys;
  const TempFolder folder;
  Filter original(kind, options);
  insert_range(original, 0, before);
  original.save(folder / "a");

  const ReadOnlyFilter opened = ReadOnlyFilter::open(folder / "a");
  CHECK(opened.kind() == kind);
  CHECK(opened.error_rate() == original.error_rate());
  CHECK(count_present(opened, 0, keys) == count_present(original, 0, keys));

  Filter loaded = Filter::load(folder / "a");
  CHECK(insert_range(loaded, before, keys) == insert_range(original, before, keys));
  original.save(folder / "a");
  loaded.save(folder / "b");
  CHECK((read_file(folder / "a") == read_file(folder / "b")));
  CHECK(count_present(opened, 0, before) == before);
}

TEST_CASE("a loaded filter has the room that it had") {
  const TempFolder folder;
  ScalableBloom filter({.capacity = 100, .memory_limit = 50'000});
  for (std::uint64_t i = 0; i < 12'000; i += 1000) {
    insert_range(filter, i, i + 1000);
    filter.save(folder / "a");
    CHECK(ScalableBloom::load(folder / "a").room() == filter.room());
  }
  CHECK(filter.room() == 0);
}

// Each was made by: seq 100 | seine filter build TYPE-v1.filter --type TYPE --error-rate 1e-6 --seed 42
// with --capacity 10 for the scalable one, and 100 for the others.
TEST_CASE("files of version 1 stay readable") {
  const FilterKind kind = GENERATE(from_range(all_kinds));
  const Filter filter = Filter::load(fixture(kind));
  CHECK(filter.kind() == kind);
  CHECK(filter.stats().keys == 100);
  CHECK(filter.options().seed == 42);
  CHECK(filter.options().key_form == KeyForm::unrecorded);
  for (int i = 1; i <= 200; ++i) CHECK(filter.contains(std::to_string(i)) == (i <= 100));
}

// Made by: seq 100 | seine filter build static-v2.filter --type static --seed 42
TEST_CASE("a static filter of version 2 stays readable") {
  const StaticFilter filter = StaticFilter::load(fixture(FilterKind::static_filter));
  CHECK(filter.stats().keys == 100);
  for (int i = 1; i <= 200; ++i) CHECK(filter.contains(std::to_string(i)) == (i <= 100));
  CHECK_THROWS_WITH(Filter::load(fixture(FilterKind::static_filter)), ContainsSubstring("takes no keys"));
}

TEST_CASE("a scalable filter of the first release grows on within its rate") {
  ScalableBloom filter = ScalableBloom::load(fixture(FilterKind::scalable_bloom));
  insert_range(filter, 0, 300'000);
  CHECK(filter.contains("100"));
  CHECK(filter.error_rate() < 1e-6);
}

// Made by: echo HTTP://Example.org | seine filter build canonical-v1.filter --capacity 10
TEST_CASE("a file keeps the form of its keys") {
  const ReadOnlyFilter stored = ReadOnlyFilter::open(SEINE_FIXTURES "/filters/canonical-v1.filter");
  CHECK(stored.options().key_form == KeyForm::canonical);
  CHECK(stored.contains("http://example.org/"));
  const TempFolder folder;
  stored.save(folder / "copy");
  CHECK(Filter::load(folder / "copy").options().key_form == KeyForm::canonical);
}

TEST_CASE("a save holds every insert that returned before it, while others go on") {
  const FilterKind kind = GENERATE(from_range(all_kinds));
  constexpr std::uint64_t keys = 60'000;
  Filter filter(kind, {.capacity = kind == FilterKind::scalable_bloom ? 10 : keys, .error_rate = 1e-4});
  const TempFolder folder;
  std::atomic<std::uint64_t> inserted = 0;
  std::atomic<std::uint64_t> missed = 0;
  in_parallel(3, [&](unsigned thread) {
    while (inserted < keys) {
      const std::uint64_t returned = inserted;
      if (thread == 0) {
        insert_range(filter, returned, returned + 100);
        inserted += 100;
      } else {
        filter.save(folder / "a");
        missed += returned - count_present(Filter::load(folder / "a"), 0, returned);
      }
    }
  });
  CHECK(missed == 0);
}

TEST_CASE("every cut and every changed byte is noticed") {
  const std::string good =
      read_file(fixture(GENERATE(FilterKind::scalable_bloom, FilterKind::static_filter)));
  const TempFolder folder;
  const auto path = folder / "bad";
  for (std::size_t at = 1; at < good.size(); ++at) {
    CAPTURE(at);
    write_file(path, good.substr(0, at));
    REQUIRE_THROWS_WITH(ReadOnlyFilter::open(path), ContainsSubstring("bad is cut short"));
    std::string changed = good;
    changed[at] ^= 0x10;
    write_file(path, changed);
    REQUIRE_THROWS_AS(Filter::load(path), BadFilterFile);
    REQUIRE_THROWS_AS(ReadOnlyFilter::open(path).contains("1"), BadFilterFile);
  }
}

TEST_CASE("a wrong file is named for what it is") {
  const TempFolder folder;
  const auto good = fixture(FilterKind::bloom);
  const auto refused = [&](const std::string& bytes, const std::string& message) {
    write_file(folder / "bad", bytes);
    CHECK_THROWS_WITH(Filter::load(folder / "bad"), ContainsSubstring(message));
  };
  refused("", "is empty");
  refused("https://example.org/\n", "not a seine filter file");
  refused(read_file(good) + "x", "is damaged");
  refused(forged(good, [](auto& layout) { layout.header.version = 3; }), "needs a newer seine");
  // An attempt to allocate this would be reported as OutOfMemory.
  refused(forged(good, [](auto& layout) { layout.records[0].bytes <<= 40; }), "is cut short");
  refused(forged(good, [](auto& layout) { layout.header.tables = UINT64_MAX; }), "no possible filter");
  refused(forged(good, [](auto& layout) { layout.header.kind = 9; }), "no possible filter");
  refused(forged(good, [](auto& layout) { layout.records[0].width = 0; }), "no possible filter");
  refused(forged(good, [](auto& layout) { layout.records[0].key_form = 3; }), "no possible filter");
  CHECK_THROWS_WITH(ScalableBloom::load(good), ContainsSubstring("holds a bloom filter, not a scalable"));
  CHECK_THROWS_WITH(Filter::load(folder / "none"), ContainsSubstring("none: No such file"));
  CHECK_THROWS_WITH(Filter::load(folder.path()), ContainsSubstring("not a regular file"));
}

TEST_CASE("an opened file is checked only where it is read, and never answers from damage") {
  const TempFolder folder;
  Bloom filter({.capacity = 200'000});
  insert_range(filter, 0, 1000);
  filter.save(folder / "a");
  std::string bytes = read_file(folder / "a");
  bytes.replace(200'000, 30'000, 30'000, '\0');
  write_file(folder / "a", bytes);

  const ReadOnlyFilter opened = ReadOnlyFilter::open(folder / "a");
  int answered = 0;
  int refused = 0;
  for (std::uint64_t i = 0; i < 1000; ++i) {
    try {
      answered += opened.contains(key(i)) ? 1 : 0;
    } catch (const BadFilterFile&) {
      ++refused;
    }
  }
  CHECK(answered + refused == 1000);
  CHECK(answered > 700);
  CHECK(refused > 50);
  CHECK_THROWS_AS(opened.verify(), BadFilterFile);
  CHECK_THROWS_AS(opened.save(folder / "copy"), BadFilterFile);
  CHECK_THROWS_AS(filter.merge(opened), BadFilterFile);
}

TEST_CASE("a save that fails leaves the old file, and nothing else") {
  const TempFolder folder;
  write_file(folder / "a", "old");
  const Bloom filter({.capacity = 100'000});
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{100'000, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  CHECK_THROWS_WITH(filter.save(folder / "a"), ContainsSubstring("cannot save"));
  setrlimit(RLIMIT_FSIZE, &before);
  CHECK(read_file(folder / "a") == "old");
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
}

TEST_CASE("a save keeps a link and permissions, and clears what a killed save left") {
  namespace fs = std::filesystem;
  const TempFolder folder;
  write_file(folder / "a", "old");
  write_file(folder / "a.saving", std::string(100'000, 'x'));
  fs::permissions(folder / "a", fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("a", folder / "link");
  Bloom({.capacity = 10}).save(folder / "link");
  CHECK(fs::is_symlink(folder / "link"));
  CHECK(Bloom::load(folder / "a").options().capacity == 10);
  CHECK(fs::status(folder / "a").permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK_FALSE(fs::exists(folder / "a.saving"));
}
