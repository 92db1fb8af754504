#include <sys/resource.h>

#include <map>
#include <random>

#include "base/append_file.hpp"
#include "frontier/model/manifest.hpp"
#include "storage/commit_counter.hpp"
#include "storage/rocks_store.hpp"
#include "storage/write_buffer.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/power_cut.hpp"
#include "tests/support/redis_server.hpp"
#include "tests/support/temp_folder.hpp"
#include "tests/support/waiting.hpp"

using namespace seine;
using test::TempFolder;

namespace {

using Contents = std::map<std::pair<std::size_t, Key>, std::string>;

Contents contents_of(const Store& store) {
  Contents all;
  for (std::size_t table = 0; table < table_count; ++table) {
    store.scan(static_cast<Table>(table), [&](Key key, std::string_view value) {
      all[{table, key}] = value;
    });
  }
  return all;
}

Batch random_changes(std::mt19937_64& random, Contents& model) {
  Batch batch;
  for (int i = 0; i < 30; ++i) {
    const std::size_t table = random() % static_cast<std::size_t>(Table::inbox);
    const Key key{random() % 2 == 0 ? UINT64_MAX : 0, random() % 4};
    if (random() % 3 == 0) {
      batch.tables[table][key].reset();
      model.erase({table, key});
    } else {
      batch.tables[table][key] = model[{table, key}] =
          std::string(random() % 5000, static_cast<char>(random()));
    }
  }
  return batch;
}

// So that a few commits set the pending ones moving.
constexpr std::size_t few_pending_bytes = 300 << 10;

// Now and then they are enough for a bulk commit.
Batch changes_of_any_size(std::mt19937_64& random, Contents& model) {
  Batch batch = random_changes(random, model);
  if (random() % 16 == 0) {
    const std::string value = std::to_string(random() % 100);
    for (std::uint64_t i = 0; i < 17'000; ++i)
      batch.new_urls.emplace_back(Key{1, i}, model[{0, {1, i}}] = value);
    batch[Table::urls][{1, 5}] = model[{0, {1, 5}}] = "the later change";
  }
  return batch;
}

}  // namespace

TEST_CASE("commits of any size are read back in their order, also by a reader and after a restart") {
  const TempFolder folder;
  auto store = open_rocks_store(folder / "state", nullptr, few_pending_bytes);
  std::mt19937_64 random(2);
  Contents model;
  for (int round = 0; round < 60; ++round) {
    store->commit(changes_of_any_size(random, model), std::to_string(round));
    const std::array wanted{Key{0, 1}, Key{1, 5}, Key{UINT64_MAX, 2}, Key{1, 6}};
    const auto values = store->get_many(Table::urls, wanted);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      const auto expected = model.find({0, wanted[i]});
      REQUIRE((values[i] == (expected == model.end() ? std::nullopt : std::optional(expected->second))));
      REQUIRE((store->get(Table::urls, wanted[i]) == values[i]));
    }
    if (round % 3 == 0) REQUIRE((contents_of(*store) == model));
    if (round % 10 == 1) REQUIRE((contents_of(*read_rocks_store(folder / "state")) == model));
    if (round % 20 != 19) continue;
    store.reset();
    store = open_rocks_store(folder / "state", nullptr, few_pending_bytes);
    REQUIRE(store->manifest() == std::to_string(round));
    REQUIRE((contents_of(*store) == model));
  }
}

TEST_CASE("either store reads back what was committed") {
  const TempFolder folder;
  const auto store =
      GENERATE(false, true) ? test::new_redis_store(folder / "cache") : open_rocks_store(folder / "state");
  CHECK(!store->manifest());
  std::mt19937_64 random(1);
  Contents model;
  for (int round = 0; round < 40; ++round) {
    Batch batch = random_changes(random, model);
    // More than one step of a scan, and more than Lua passes to one command.
    for (std::uint64_t i = 0; round == 20 && i < 9000; ++i)
      batch[Table::urls][{1, i}] = model[{0, {1, i}}] = "";
    store->commit(batch, std::to_string(round));
    REQUIRE(store->manifest() == std::to_string(round));
    for (std::size_t table = 0; table < table_count; ++table) {
      const Key key{0, random() % 4};
      const auto expected = model.find({table, key});
      REQUIRE((store->get(static_cast<Table>(table), key) ==
               (expected == model.end() ? std::nullopt : std::optional(expected->second))));
    }
  }
  CHECK((contents_of(*store) == model));
}

TEST_CASE("a power cut leaves every commit that returned, and all or nothing of the one under way") {
  const TempFolder folder;
  test::PowerCut power;
  std::mt19937_64 random(1);
  Contents durable;
  const bool any_size = GENERATE(false, true);
  for (int cut = 0; cut < 25; ++cut) {
    auto store = open_rocks_store(folder / "state", &power, few_pending_bytes);
    power.cut_after(static_cast<int>(random() % (any_size ? 60 : 12)));
    Contents attempted = durable;
    for (bool failed = false; !failed;) {
      try {
        store->commit((any_size ? changes_of_any_size : random_changes)(random, attempted), "summary");
        durable = attempted;
      } catch (const std::runtime_error&) {
        failed = true;
      }
    }
    store.reset();
    power.restore(static_cast<double>(random() % 3) / 2);

    const Contents found = contents_of(*read_rocks_store(folder / "state"));
    REQUIRE((found == durable || found == attempted));
    durable = found;
  }
  CHECK(!durable.empty());
}

TEST_CASE("a draft that a crash has left as a second name of a table does the table no harm") {
  const TempFolder folder;
  Batch batch;
  for (std::uint64_t i = 0; i < 17'000; ++i) batch.new_urls.emplace_back(Key{i, 0}, "first");
  open_rocks_store(folder / "state")->commit(batch, "summary");
  const auto tables = std::filesystem::directory_iterator(folder / "state/db");
  const auto table =
      std::ranges::find(tables, ".sst", [](const auto& file) { return file.path().extension(); });
  std::filesystem::create_hard_link(table->path(), folder / "state/draft-urls.tmp");

  const auto store = open_rocks_store(folder / "state");
  for (auto& [key, value] : batch.new_urls) key.low = 1;
  store->commit(batch, "summary");
  CHECK(contents_of(*store).size() == 34'000);
  CHECK(!std::filesystem::exists(folder / "state/draft-urls.tmp"));
}

TEST_CASE("a log and tables of different times are refused, and a repair keeps neither") {
  namespace fs = std::filesystem;
  const TempFolder folder;
  const auto store = open_rocks_store(folder / "state", nullptr, few_pending_bytes);
  const auto commit = [&](std::uint64_t number) {
    Batch batch;
    batch[Table::hosts][{number, 0}] = std::string(few_pending_bytes / 3, 'x');
    store->commit(batch, "summary");
  };
  commit(1);
  fs::copy(folder / "state", folder / "early", fs::copy_options::recursive);
  commit(2);
  commit(3);
  const auto files = fs::directory_iterator(folder / "state/db");
  const fs::path log =
      std::ranges::find(files, ".log", [](auto& file) { return file.path().extension(); })->path();
  const auto have_moved = [&] { return test::read_file(log).find("needs") != std::string::npos; };
  REQUIRE(test::holds_within(std::chrono::seconds(20), have_moved));
  fs::copy(folder / "state", folder / "late", fs::copy_options::recursive);

  const bool tables_are_later = GENERATE(true, false);
  const fs::path mixed = folder / (tables_are_later ? "late" : "early");
  fs::copy(folder / (tables_are_later ? "early" : "late") / "db" / log.filename(), mixed / "db",
           fs::copy_options::overwrite_existing);
  CommitCounter::remove(mixed);
  CHECK_THROWS_WITH(read_rocks_store(mixed), ContainsSubstring("does not fit its tables"));
  CHECK(!StoreRepair(mixed).damage().empty());
}

TEST_CASE("a closed store keeps no room for commits that were pending") {
  const TempFolder folder;
  std::mt19937_64 random(1);
  Batch batch;
  std::string& value = batch[Table::hosts][{1, 1}].emplace();
  while (value.size() < 1 << 20) value += static_cast<char>(random());
  {
    const auto store = open_rocks_store(folder / "state");
    for (int i = 0; i < 24; ++i) store->commit(batch, "summary");
  }
  std::uintmax_t bytes = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder / "state/db")) bytes += file.file_size();
  CHECK(bytes < 3 << 20);
}

TEST_CASE("a folder has one writer, and any number of readers") {
  const TempFolder folder;
  CHECK(!has_rocks_store(folder / "state"));
  auto writer = open_rocks_store(folder / "state");
  CHECK(!writer->manifest());
  writer->commit({}, "first");
  CHECK_THROWS_WITH(open_rocks_store(folder / "state"), ContainsSubstring("lock hold by current process"));

  const auto reader = read_rocks_store(folder / "state");
  writer->commit({}, "second");
  CHECK(reader->manifest() == "first");
  writer.reset();
  CHECK(open_rocks_store(folder / "state")->manifest() == "second");
}

TEST_CASE("tables are written in the format that Debian 12's RocksDB reads") {
  const TempFolder folder;
  std::mt19937_64 random(1);
  Contents model;
  open_rocks_store(folder / "state")->commit(random_changes(random, model), "summary");
  int tables = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder / "state/db")) {
    if (file.path().extension() != ".sst") continue;
    // The footer ends with the version, in four bytes, and an eight-byte magic number.
    const std::string bytes = test::read_file(file.path());
    CHECK(bytes.substr(bytes.size() - 12, 4) == std::string("\5\0\0\0", 4));
    ++tables;
  }
  CHECK(tables > 0);
}

TEST_CASE("a read that fails stops every later commit") {
  const TempFolder folder;
  Batch batch;
  batch[Table::urls][{1, 1}] = "a record";
  open_rocks_store(folder / "state")->commit(batch, "summary");
  for (const auto& file : std::filesystem::directory_iterator(folder / "state/db")) {
    std::string bytes = test::read_file(file.path());
    const auto at = bytes.find("a record");
    if (at != std::string::npos) test::write_file(file.path(), bytes.replace(at, 1, "A"));
  }
  const auto store = open_rocks_store(folder / "state");
  store->commit({}, "before");
  CHECK_THROWS_AS(store->get(Table::urls, {1, 1}), DamagedStore);
  CHECK_THROWS_AS(store->commit({}, "after"), DamagedStore);
}

TEST_CASE("a store of more tables than the process may open is read and written") {
  const TempFolder folder;
  const auto tables = [&] {
    return std::ranges::count_if(std::filesystem::directory_iterator(folder / "state/db"),
                                 [](const auto& file) { return file.path().extension() == ".sst"; });
  };
  // Most tables whose keys do not overlap are moved down the levels as they are.
  std::uint64_t commits = 0;
  for (; commits == 0 || tables() <= 100; ++commits) {
    REQUIRE(commits < 1000);
    Batch batch;
    batch[Table::urls][{commits, 0}] = batch[Table::queues][{commits, 0}] = "value";
    open_rocks_store(folder / "state")->commit(batch, "summary");
  }

  rlimit before{};
  getrlimit(RLIMIT_NOFILE, &before);
  const rlimit few{64, before.rlim_max};
  setrlimit(RLIMIT_NOFILE, &few);
  CHECK_NOTHROW(open_rocks_store(folder / "state")->commit({}, "again"));
  Contents found;
  CHECK_NOTHROW(found = contents_of(*read_rocks_store(folder / "state")));
  setrlimit(RLIMIT_NOFILE, &before);
  CHECK(found.size() == 2 * commits);
}

TEST_CASE("a store of a later format is refused") {
  const TempFolder folder;
  const auto store = open_rocks_store(folder / "state");
  store->commit({}, encode(Manifest{.version = crawl_format_version + 1}));
  CHECK_THROWS_WITH(read_manifest(*store), ContainsSubstring("use a newer release"));
}

TEST_CASE("a store of a format that was never released is refused") {
  const TempFolder folder;
  const auto store = open_rocks_store(folder / "state");
  store->commit({}, encode(Manifest{.version = GENERATE(1U, 2U)}));
  CHECK_THROWS_WITH(read_manifest(*store), ContainsSubstring("Start a new crawl"));
}

TEST_CASE("a write buffer shows the newest of the open batch, the sealed one and the store") {
  const TempFolder folder;
  const auto store = open_rocks_store(folder / "state");
  WriteBuffer buffer(*store, 1 << 20);
  const Key key{1, 2};
  buffer.put(Table::queues, key, "a");
  CHECK(buffer.extend(Table::queues, key, "b", 2));
  CHECK(!buffer.extend(Table::queues, key, "c", 2));

  const Batch& sealed = buffer.seal();
  CHECK(!buffer.extend(Table::queues, key, "c", 100));
  CHECK(buffer.get(Table::queues, key) == "ab");
  buffer.erase(Table::queues, key);
  store->commit(sealed, "");
  buffer.release();
  CHECK(!buffer.get(Table::queues, key));
  CHECK(store->get(Table::queues, key) == "ab");
}

TEST_CASE("an append file loses what no commit covers, and outlasts being moved away") {
  const TempFolder folder;
  test::write_file(folder / "log", "whole\nto");
  AppendFile(folder / "log", 6).append("next\n");
  CHECK(test::read_file(folder / "log") == "whole\nnext\n");

  std::filesystem::remove(folder / "log");
  AppendFile(folder / "log", 11).append("new\n");
  CHECK(test::read_file(folder / "log") == "new\n");
}
