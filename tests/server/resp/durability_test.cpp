#include <sys/syscall.h>
#include <unistd.h>

#include <future>
#include <random>
#include <set>

#include "server/resp/catalog.hpp"
#include "tests/server/resp/rig.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/waiting.hpp"

namespace seine::resp {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using test::read_file;
using test::TempFolder;
using test::write_file;

// This program's `fdatasync` and `fsync` stand in for the C library's. They can be made to hang or fail.
enum class Disk { works, hangs, fails };
std::atomic<Disk> log_syncs = Disk::works;
std::atomic<Disk> snapshot_syncs = Disk::works;
std::atomic<int> hanging_syncs = 0;

class DiskFault {
 public:
  DiskFault(std::atomic<Disk>& syncs, Disk fault) : syncs_(syncs) { syncs_ = fault; }
  DiskFault(const DiskFault&) = delete;
  DiskFault& operator=(const DiskFault&) = delete;
  ~DiskFault() { end(); }

  void wait_until_hit() const { hanging_syncs.wait(0); }
  void end() {
    syncs_ = Disk::works;
    syncs_.notify_all();
  }

 private:
  std::atomic<Disk>& syncs_;
};

int sync_unless_faulty(int descriptor, long call) {
  const fs::path kind = fs::read_symlink("/proc/self/fd/" + std::to_string(descriptor)).extension();
  std::atomic<Disk> others = Disk::works;
  std::atomic<Disk>& disk = kind == ".log" ? log_syncs : kind == ".saving" ? snapshot_syncs : others;
  if (disk == Disk::hangs) {
    ++hanging_syncs;
    hanging_syncs.notify_all();
    disk.wait(Disk::hangs);
    --hanging_syncs;
  }
  if (disk != Disk::fails) return static_cast<int>(syscall(call, descriptor));
  errno = ENOSPC;
  return -1;
}

std::string failure_to_open(const fs::path& folder) {
  try {
    const Rig rig(folder);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "none";
}

bool has(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

std::set<std::string> files_in(const fs::path& folder) {
  std::set<std::string> names;
  for (const auto& file : fs::directory_iterator(folder)) names.insert(file.path().filename());
  return names;
}

// Every bit of a filter.
std::string bytes_of(Rig& rig, std::string_view name) {
  const TempFolder scratch;
  std::string bytes;
  const auto lock = rig.store.lock();
  const NamedFilter* filter = rig.store.find(0, name);
  if (filter == nullptr) return "none";
  for (const Filter* part : filter->parts()) {
    part->save(scratch / "part");
    bytes += read_file(scratch / "part");
  }
  return bytes;
}

TEST_CASE("no reply leaves before the sync that it rests on, and one sync serves all who wait") {
  const TempFolder folder;
  Rig rig(folder.path());
  Client first(rig), second(rig), third(rig);
  first.ask("BF.RESERVE k 1e-9 1000");
  const std::uint64_t syncs = rig.store.syncs();

  DiskFault fault(log_syncs, Disk::hangs);
  first.send("BF.ADD k a\n");
  fault.wait_until_hit();
  second.send("BF.ADD k a\nBF.EXISTS k a\n");
  for (int i = 0; i < 50; ++i) third.send("BF.ADD k " + std::to_string(i) + '\n');
  for (Client* client : {&first, &second, &third}) CHECK(client->take().empty());

  fault.end();
  CHECK(third.ask("PING") == repeated(":1 ", 50) + "+PONG");
  CHECK(first.take() == ":1");
  CHECK(second.take() == ":0 :1");
  CHECK(second.ask("BF.ADD k a") == ":0");
  CHECK(rig.store.syncs() == syncs + 2);
}

TEST_CASE("after a failed sync nothing is acknowledged") {
  const TempFolder folder;
  Rig rig(folder.path());
  Client client(rig);
  client.ask("BF.ADD k a");
  DiskFault fault(log_syncs, Disk::fails);
  CHECK_THROWS_AS(client.ask("BF.ADD k b"), std::system_error);
  fault.end();
  CHECK_THROWS_AS(client.ask("BF.ADD k b"), std::system_error);
}

TEST_CASE("a restart has every bit that the filters had, with and without snapshots") {
  const TempFolder folder;
  auto rig = std::make_unique<Rig>(folder / "0");
  std::mt19937 random(1);
  std::map<int, int> copies;  // in the cuckoo filter
  for (int round = 1; round <= 24; ++round) {
    for (int step = 0; step < 4; ++step) {
      std::string requests = "CF.RESERVE c 50\nBF.RESERVE b 1e-6 20\nBF.RESERVE fixed 1e-6 300 NONSCALING\n";
      if (random() % 16 == 0) requests += "DEL b fixed\n";
      for (int i = 0; i < 100; ++i) {
        const int item = static_cast<int>(random() % 1500);
        const bool erases = copies[item] > 0 && random() % 2 == 0;
        copies[item] += erases ? -1 : 1;
        for (const char* start : {erases ? "CF.DEL c " : "CF.ADD c ", "BF.ADD b ", "BF.ADD fixed "})
          requests += start + std::to_string(item) + '\n';
      }
      Client(*rig).ask(requests);
      if (random() % 6 == 0) rig->store.compact();
    }
    rig->copy_to(folder / std::to_string(round));
    auto restarted = std::make_unique<Rig>(folder / std::to_string(round));
    for (const char* name : {"c", "b", "fixed"})
      REQUIRE((bytes_of(*restarted, name) == bytes_of(*rig, name)));
    const std::string questions = "CF.INFO c\nBF.INFO b\nBF.INFO fixed\nDBSIZE";
    REQUIRE(Client(*restarted).ask(questions) == Client(*rig).ask(questions));
    rig = std::move(restarted);
  }
  std::string questions;
  std::string counts;
  for (const auto& [item, count] : copies) {
    questions += "CF.COUNT c " + std::to_string(item) + '\n';
    counts += ':' + std::to_string(count) + ' ';
  }
  CHECK(Client(*rig).ask(questions + "PING") == counts + "+PONG");
}

TEST_CASE("wherever the log is torn, each transaction is there whole or not at all") {
  const TempFolder folder;
  {
    Rig rig(folder / "whole");
    Client(rig).ask("BF.ADD b old\nCF.ADD c old");
  }
  const std::string before = read_file(folder / "whole/1.log");
  {
    Rig rig(folder / "whole");
    Client client(rig);
    for (const char* request : {"MULTI", "BF.ADD b new", "CF.DEL c old", "CF.ADD d new", "EXEC"})
      client.ask(request);
  }
  const std::string after = read_file(folder / "whole/1.log");
  REQUIRE(after.size() > before.size() + 100);

  const std::string questions = "BF.MEXISTS b old new\nCF.EXISTS c old\nEXISTS d";
  for (std::size_t kept = before.size(); kept <= after.size(); ++kept) {
    CAPTURE(kept);
    const std::string rest = kept % 3 == 0 ? "" : std::string(500, kept % 3 == 1 ? '\0' : '\xA5');
    const std::string torn = after.substr(0, kept) + rest;
    write_file(folder / "whole/1.log", torn);
    const std::string expected = torn.starts_with(after) ? "*2 :1 :1 :0 :1" : "*2 :1 :0 :1 :0";
    {
      Rig rig(folder / "whole");
      REQUIRE(Client(rig).ask(questions + "\nCF.ADD c later") == expected + " :1");
    }
    Rig rig(folder / "whole");
    REQUIRE(Client(rig).ask(questions + "\nCF.COUNT c later") == expected + " :1");
  }
}

TEST_CASE("a hole in the last write is a torn end, and one in an earlier write is damage") {
  const TempFolder folder;
  std::string frames;
  append_frame(frames, 1, 0, "first", 7);
  const std::size_t second = frames.size();
  append_frame(frames, 2, 1, "second", 7);
  append_frame(frames, 3, 1, "third", 7);
  frames[second + 35] = 0;
  write_file(folder / "log", frames);
  const auto ignore = [](Batch, std::string_view) {};
  CHECK(read_log(folder / "log", 1, 7, ignore).length == second);

  append_frame(frames, 4, 3, "fourth", 7);
  write_file(folder / "log", frames);
  CHECK_THROWS_WITH(read_log(folder / "log", 1, 7, ignore),
                    (folder / "log").string() +
                        " is damaged at byte 37. Restore its directory from a backup, or truncate " +
                        "the file there to discard the later changes.");
}

TEST_CASE("a snapshot holds up only those who change the cuckoo filter that is being saved") {
  const TempFolder folder;
  Rig rig(folder / "live");
  Client writer(rig), transactor(rig), other(rig);
  other.ask("CF.ADD c a\nBF.RESERVE b 1e-9 10");
  rig.store.compact();
  other.ask("CF.ADD c b");

  std::future<void> compacting;
  {
    DiskFault fault(snapshot_syncs, Disk::hangs);
    compacting = std::async(std::launch::async, [&] { rig.store.compact(); });
    fault.wait_until_hit();
    CHECK(writer.ask("PING\nCF.ADD c a\nPING") == "+PONG");
    CHECK(transactor.ask("MULTI\nCF.DEL c b\nEXEC") == "+OK +QUEUED");
    CHECK(writer.buffers.awaits_store());
    CHECK(other.ask("CF.COUNT c a\nBF.ADD b a\nCF.ADD d a") == ":1 :1 :1");
    rig.copy_to(folder / "midway");
  }
  compacting.get();
  writer.buffers.run_requests();
  transactor.buffers.run_requests();
  CHECK(writer.ask("") == ":1 +PONG");
  CHECK(transactor.ask("") == "*1 :1");
  rig.copy_to(folder / "after");

  const std::string questions = "CF.COUNT c a\nCF.COUNT c b\nBF.CARD b\nCF.COUNT d a";
  Rig midway(folder / "midway"), after(folder / "after");
  CHECK(Client(midway).ask(questions) == ":1 :1 :1 :1");
  CHECK(Client(after).ask(questions) == ":2 :0 :1 :1");
  CHECK(files_in(folder / "midway") ==
        std::set<std::string>{"1-1-0.filter", "2-1-0.filter", "2.log", "4.log", "catalog", "lock"});
}

TEST_CASE("changes during a compaction count once, and its catalog waits for them") {
  const TempFolder folder;
  Rig rig(folder / "live");
  Client client(rig);
  client.ask("BF.ADD first a\nCF.ADD c a\nBF.RESERVE fixed 1e-9 3 NONSCALING\nBF.ADD gone a");

  std::future<void> compacting;
  {
    DiskFault snapshots(snapshot_syncs, Disk::hangs);
    compacting = std::async(std::launch::async, [&] { rig.store.compact(); });
    snapshots.wait_until_hit();
    client.ask("BF.ADD gone b\nDEL gone\nCF.ADD gone a");
    DiskFault log(log_syncs, Disk::hangs);
    client.send("MULTI\nBF.ADD first b\nCF.ADD c a\nBF.MADD fixed a b\nEXEC\n");
    snapshots.end();
    CHECK(compacting.wait_for(100ms) == std::future_status::timeout);
    CHECK(open_catalog(rig.folder).filters.empty());
  }
  compacting.get();
  rig.copy_to(folder / "copy");
  Rig restarted(folder / "copy");
  CHECK(Client(restarted).ask("BF.CARD first\nCF.COUNT c a\nTYPE gone\nBF.MADD fixed a c d") ==
        ":2 :2 +MBbloomCF *3 :0 :1 -ERR non scaling filter is full");
}

TEST_CASE("a snapshot that fails loses nothing and leaves nothing behind") {
  const TempFolder folder;
  Rig rig(folder / "live");
  Client client(rig);
  client.ask("CF.ADD c a");
  {
    const DiskFault fault(snapshot_syncs, Disk::fails);
    CHECK_THROWS_AS(rig.store.compact(), std::system_error);
  }
  CHECK(client.ask("CF.ADD c a") == ":1");
  CHECK(files_in(rig.folder) == std::set<std::string>{"1.log", "2.log", "catalog", "lock"});
  rig.copy_to(folder / "copy");
  Rig restarted(folder / "copy");
  CHECK(Client(restarted).ask("CF.COUNT c a") == ":2");
}

TEST_CASE("the store replaces a long log, and frees a dropped filter's file, by itself") {
  const TempFolder folder;
  Rig rig(folder.path(), {.log_bytes = 4000});
  const auto comes_to = [&](const std::set<std::string>& files) {
    CHECK(test::holds_within(20s, [&] { return files_in(rig.folder) == files; }));
    CHECK(files_in(rig.folder) == files);
  };
  Client(rig).ask("BF.INSERT k CAPACITY 2000 ITEMS" + items(0, 1000));
  comes_to({"1-1-0.filter", "2.log", "catalog", "lock"});
  Client(rig).ask("DEL k");
  comes_to({"4.log", "catalog", "lock"});
}

TEST_CASE("no change is acknowledged once the log's name leads elsewhere") {
  const TempFolder folder;
  Rig rig(folder / "live");
  Client client(rig);
  client.ask("BF.ADD k a");
  rig.copy_to(folder / "copy");
  SECTION("deleted") { fs::remove(folder / "live/1.log"); }
  SECTION("emptied") { fs::resize_file(folder / "live/1.log", 0); }
  SECTION("replaced") { fs::rename(folder / "copy/1.log", folder / "live/1.log"); }
  CHECK_THROWS_AS(client.ask("BF.ADD k b"), std::runtime_error);
}

TEST_CASE("each file that a restart needs is watched") {
  const std::string name = GENERATE("catalog", "1-1-0.filter", "2.log", "4.log");
  const TempFolder folder;
  Rig rig(folder.path());
  Client client(rig);
  client.ask("BF.ADD k a");
  rig.store.compact();
  client.ask("BF.ADD k b");
  {
    const DiskFault fault(snapshot_syncs, Disk::fails);
    CHECK_THROWS_AS(rig.store.compact(), std::system_error);
  }
  CHECK_NOTHROW(rig.store.check_files());
  REQUIRE(fs::remove(rig.folder / name));
  CHECK_THROWS_WITH(rig.store.check_files(),
                    Catch::Matchers::StartsWith((rig.folder / name).string() + " was deleted"));
  CHECK_THROWS_AS(client.ask("BF.ADD k c"), std::runtime_error);
}

TEST_CASE("a compaction leaves a folder alone that has taken the place of its own") {
  const TempFolder folder;
  Rig rig(folder / "live");
  Client client(rig);
  client.ask("BF.ADD k old");
  rig.store.compact();
  rig.copy_to(folder / "backup");
  const std::set<std::string> backed_up = files_in(folder / "backup");
  client.ask("BF.ADD k new");

  std::future<void> compacting;
  {
    DiskFault fault(snapshot_syncs, Disk::hangs);
    compacting = std::async(std::launch::async, [&] { rig.store.compact(); });
    fault.wait_until_hit();
    fs::rename(folder / "live", folder / "aside");
    fs::rename(folder / "backup", folder / "live");
  }
  CHECK_THROWS_AS(compacting.get(), std::runtime_error);
  CHECK_THROWS_AS(rig.store.compact(), std::runtime_error);
  CHECK(files_in(folder / "live") == backed_up);
  rig.copy_to(folder / "copy");
  Rig restarted(folder / "copy");
  CHECK(Client(restarted).ask("BF.MEXISTS k old new") == "*2 :1 :0");
}

TEST_CASE("a lost first log is refused, and a start that was cut off before its catalog is not") {
  const TempFolder folder;
  write_file(folder / "1.log", "");
  CHECK(failure_to_open(folder.path()) == "none");
  fs::remove(folder / "1.log");
  CHECK(has(failure_to_open(folder.path()), "1.log is missing"));
}

TEST_CASE("a crash takes back no count that was reported") {
  const TempFolder folder;
  Rig rig(folder / "live");
  Client client(rig);
  client.ask("BF.ADD k a");
  client.ask("BF.MADD k a a a");
  CHECK(rig.store.report().filters.at(0).record.skipped == 3);
  rig.copy_to(folder / "copy");
  CHECK(Rig(folder / "copy").store.report().filters.at(0).record.skipped == 3);
}

TEST_CASE("the first format is read, and damage to it is named") {
  const TempFolder folder;
  const fs::path copy = folder / "filters";
  fs::copy(SEINE_FIXTURES "/named_filters_v1", copy);
  const auto flip = [&](const char* name, std::size_t at) {
    std::string bytes = read_file(copy / name);
    bytes.at(at) ^= 2;
    write_file(copy / name, bytes);
  };

  SECTION("whole") {
    Rig rig(copy);
    Client client(rig);
    CHECK(client.ask("KEYS *\nBF.CARD seen\nBF.MEXISTS seen" + items(0, 41)) ==
          "*2 $4 jobs $4 seen :40 *41 " + repeated(":1 ", 40) + ":0");
    CHECK(client.ask(
              "CF.COUNT jobs 0\nCF.COUNT jobs 1\nCF.COUNT jobs 9\nSELECT 3\nBF.MADD \"\\xFF\\n\" a b c") ==
          ":0 :2 :1 +OK *3 :0 :1 -ERR non scaling filter is full");
    CHECK(rig.store.report().filters.at(0).record.skipped == 10);
  }
  SECTION("a newer catalog") {
    flip("catalog", 20);
    CHECK(has(failure_to_open(copy), "catalog is of a newer format"));
  }
  SECTION("a damaged catalog") {
    flip("catalog", 50);
    CHECK(has(failure_to_open(copy), "catalog is damaged"));
  }
  SECTION("no catalog") {
    fs::remove(copy / "catalog");
    CHECK(has(failure_to_open(copy), "catalog is missing"));
  }
  SECTION("a damaged snapshot") {
    flip("2-1-1.filter", 5);
    CHECK(has(failure_to_open(copy), "2-1-1.filter"));
  }
  SECTION("a damaged log") {
    flip("2.log", 40);
    CHECK(has(failure_to_open(copy), "2.log is damaged at byte 32"));
  }
  SECTION("no log") {
    fs::remove(copy / "2.log");
    CHECK(has(failure_to_open(copy), "2.log is missing"));
  }
}

}  // namespace
}  // namespace seine::resp

extern "C" int fdatasync(int descriptor) {
  return seine::resp::sync_unless_faulty(descriptor, SYS_fdatasync);
}
extern "C" int fsync(int descriptor) { return seine::resp::sync_unless_faulty(descriptor, SYS_fsync); }
