#include <sys/resource.h>

#include <atomic>
#include <csignal>
#include <random>
#include <thread>

#include "crawler/warc/recovery.hpp"
#include "tests/crawler/warc/archive_support.hpp"

using namespace seine;
using namespace seine::test;
namespace fs = std::filesystem;

namespace {

void append_bytes(const fs::path& path, const std::string& bytes) {
  write_file(path, read_file(path) + bytes);
}

// Leaves page "kept" under the returned mark and page "late" after it, in an open file.
std::string crash(const fs::path& folder) {
  Archive archive(folder, {}, "");
  add_page(archive, "kept");
  std::string mark = archive.sync();
  add_page(archive, "late");
  return mark;
}

Names pages_after_resuming(const fs::path& folder, const std::string& mark) {
  Archive archive(folder, {}, mark);
  add_page(archive, "new");
  archive.finish();
  return pages_in(folder);
}

// Makes writes past `size` fail, as on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t size) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{size, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit before_{};
};

}  // namespace

TEST_CASE("after any run of adds, syncs and crashes the archive holds all, and knows what no commit holds") {
  std::mt19937 random(GENERATE(1, 2, 3));
  const TempFolder folder;
  std::string mark;
  Names added;
  std::set<ArchiveLocation> uncommitted;
  for (int run = 0; run < 10; ++run) {
    Archive archive(folder.path(), {.rotation_bytes = 2500, .tracks_commits = true}, mark);
    REQUIRE(pages_in(folder.path()) == added);
    ArchivedAnswers answers(folder.path(), ArchiveMark::parse(mark));
    for (const ArchiveLocation expected : std::exchange(uncommitted, {}))
      REQUIRE((answers.next() == expected));
    REQUIRE(!answers.next());
    mark = archive.sync();
    for (auto steps = random() % 14; steps > 0; --steps) {
      const auto action = random() % 10;
      if (action < 6) {
        added.push_back(std::to_string(random() % 20));
        const ArchiveLocation location = *uncommitted.insert(add_page(archive, added.back())).first;
        REQUIRE(read_page(folder.path(), location).body == added.back());
      } else if (action < 8) {
        std::vector<ArchiveLocation> committed;
        std::erase_if(uncommitted, [&](ArchiveLocation location) {
          return random() % 2 == 0 && (committed.push_back(location), true);
        });
        mark = archive.sync(committed);
      } else if (action == 8) {
        archive.sync();  // its commit never lands
      } else {
        archive.finish();
      }
    }
  }
}

TEST_CASE("a torn record is cut off") {
  const TempFolder folder;
  const std::string mark = crash(folder.path());
  const fs::path warc = folder / "seine-00001.warc.gz";
  const Record torn = records_in(warc).back();
  fs::resize_file(warc, fs::file_size(warc) - 9);
  append_bytes(warc, std::string(GENERATE(0, 5000), '\0'));
  append_bytes(folder / "seine-00001.cdxj.open", "test,a)/torn 2020");
  CHECK(pages_after_resuming(folder.path(), GENERATE(true, false) ? mark : "") == Names{"kept", "new"});
  CHECK(fs::file_size(warc) == torn.offset);
}

TEST_CASE("damage in the middle of an open file costs none of the records after it") {
  const TempFolder folder;
  crash(folder.path());
  const fs::path warc = folder / "seine-00001.warc.gz";
  const std::vector<Record> records = records_in(warc);
  std::string bytes = read_file(warc);
  bytes[records[2].offset + 50] ^= 1;
  write_file(warc, bytes);
  const bool has_journal = GENERATE(true, false);
  if (!has_journal) fs::resize_file(folder / "seine-00001.cdxj.open", 0);

  const Archive archive(folder.path(), {}, "");
  CHECK((read_file(warc) == bytes));
  CHECK((ArchivedAnswers(folder.path()).next() == ArchiveLocation{1, records.back().offset}) == has_journal);
}

TEST_CASE("a file that a crash left without a record goes") {
  const TempFolder folder;
  const std::string mark = crash(folder.path());
  write_file(folder / "seine-00002.cdxj.open", "");
  const std::uint64_t warcinfo = records_in(folder / "seine-00001.warc.gz").front().length;
  const std::uint64_t written = GENERATE_COPY(as<std::uint64_t>(), 0, 2, warcinfo - 9);
  write_file(folder / "seine-00002.warc.gz", read_file(folder / "seine-00001.warc.gz").substr(0, written));
  CHECK(pages_after_resuming(folder.path(), mark) == Names{"kept", "late", "new"});
}

TEST_CASE("the files of another crawl stay whole") {
  const TempFolder folder, elsewhere;
  crash(folder.path());
  std::string mark;
  SECTION("under no mark") {}
  SECTION("under a mark that names the same file") { mark = crash(elsewhere.path()); }
  SECTION("under a mark that covers no file") { mark = Archive(elsewhere.path(), {}, "").sync(); }
  CHECK(pages_after_resuming(folder.path(), mark) == Names{"kept", "late", "new"});
}

TEST_CASE("records that the journal does not know of are kept, and get their lines") {
  const TempFolder folder;
  crash(folder.path());
  const std::string before = read_file(folder / "seine-00001.warc.gz");
  fs::resize_file(folder / "seine-00001.cdxj.open", GENERATE(0, 300));
  const Archive archive(folder.path(), {}, "");
  CHECK((read_file(folder / "seine-00001.warc.gz") == before));
  CHECK(pages_in(folder.path()) == Names{"kept", "late"});
}

TEST_CASE("an archive that version 1 left open is still resumed and read") {
  const TempFolder folder;
  const fs::path fixture = SEINE_FIXTURES "/archive_v1";
  fs::copy(fixture / "warc", folder.path());
  CHECK(pages_after_resuming(folder.path(), read_file(fixture / "mark")) ==
        Names{"first", "repeat", "late", "new"});
  const Record revisit = records_in(folder / "seine-00001.warc.gz").at(4);
  CHECK(read_page(folder.path(), {1, revisit.offset}).body == "<p>same");
}

// Its mark was taken while "reading" was archived but in no commit, and before "late" came.
TEST_CASE("a mark of version 2 still names the answers that no commit holds") {
  const TempFolder folder;
  const fs::path fixture = SEINE_FIXTURES "/archive_v2";
  fs::copy(fixture / "warc", folder.path());
  const std::string mark = read_file(fixture / "mark");
  REQUIRE(mark.starts_with("2 "));
  const Archive resumed(folder.path(), {}, mark);
  ArchivedAnswers uncovered(folder.path(), ArchiveMark::parse(mark));
  Names bodies;
  while (const auto location = uncovered.next()) bodies.push_back(read_page(folder.path(), *location).body);
  CHECK(bodies == Names{"reading", "late"});
  CHECK(pages_in(folder.path()) == Names{"reading", "committed", "late"});
}

TEST_CASE("a file that was moved away is not made again, and its number is not used again") {
  const TempFolder folder;
  const std::string mark = crash(folder / "warc");
  fs::rename(folder / "warc", folder / "moved");
  CHECK(pages_after_resuming(folder / "warc", mark) == Names{"new"});
  CHECK(files_in(folder / "warc") == Names{"seine-00002.cdxj", "seine-00002.warc.gz"});
}

TEST_CASE("a mark of an unknown form is refused before anything is cut") {
  const TempFolder folder;
  const std::string mark = crash(folder.path());
  CHECK_THROWS_WITH(Archive(folder.path(), {}, "3" + mark.substr(1)), ContainsSubstring("later release"));
  CHECK(pages_after_resuming(folder.path(), "") == Names{"kept", "late", "new"});
}

TEST_CASE("a write that fails leaves no trace, and can be tried again") {
  const TempFolder folder;
  Archive archive(folder.path(), {}, "");
  add_page(archive, "before");
  bool failed = false;
  try {
    const FileSizeLimit full_disk(fs::file_size(folder / "seine-00001.warc.gz") + 100);
    add_page(archive, "lost");
  } catch (const std::system_error&) {
    failed = true;
  }
  CHECK(failed);
  add_page(archive, "after");
  archive.finish();
  CHECK(pages_in(folder.path()) == Names{"before", "after"});
}

TEST_CASE("threads add while another syncs") {
  const TempFolder folder;
  Archive archive(folder.path(), {.rotation_bytes = 50'000}, "");
  std::atomic<int> misread = 0;
  {
    const std::jthread syncer([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) archive.sync();
    });
    std::vector<std::jthread> adders(4);
    for (std::jthread& adder : adders) {
      adder = std::jthread([&] {
        for (int i = 0; i < 150; ++i) {
          const std::string name = std::to_string(i);
          if (read_page(folder.path(), add_page(archive, name)).body != name) ++misread;
        }
      });
    }
    for (std::jthread& adder : adders) adder.join();
  }
  archive.finish();
  CHECK(misread == 0);
  CHECK(pages_in(folder.path()).size() == 600);
}
