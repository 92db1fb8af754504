#include "frontier/admission/blocklist/blocklist.hpp"

#include <zlib.h>

#include <atomic>
#include <thread>

#include "tests/support/catch.hpp"
#include "tests/support/temp_folder.hpp"

namespace seine {
namespace {

namespace fs = std::filesystem;
using test::read_file;
using test::write_file;

struct Lists {
  std::unique_ptr<Blocklist> of(const std::string& bytes) {
    write_file(list, bytes);
    return again();
  }
  std::unique_ptr<Blocklist> again() {
    const auto note = [this](const Blocklist::BadLine& line) {
      bad.push_back(line.list.filename().string() + ":" + std::to_string(line.number) + ": " +
                    std::string(line.text));
    };
    return std::make_unique<Blocklist>(std::vector{list}, index, Blocklist::Handlers{.bad_line = note});
  }

  test::TempFolder folder;
  fs::path list = folder / "list";
  fs::path index = folder / "index";
  std::vector<std::string> bad;
};

// The entry that blocks `url`, or "-".
std::string verdict(const Blocklist& blocklist, const std::string& url) {
  const auto entry = blocklist.entry_that_blocks(UrlView(url));
  REQUIRE(blocklist.blocks(UrlView(url)) == entry.has_value());
  return entry.value_or("-");
}

std::string sample() { return read_file(SEINE_FIXTURES "/blocklist/list.txt"); }

void check_sample(const Blocklist& blocklist) {
  CHECK(blocklist.entries() == 4);
  CHECK(verdict(blocklist, "https://a.b.ads.example:8443/x") == "ads.example");
  CHECK(verdict(blocklist, "http://tracker.example:81/") == "tracker.example");
  CHECK(verdict(blocklist, "http://192.0.2.7:8080/") == "192.0.2.7:8080");
  CHECK(verdict(blocklist, "https://news.example/gossip?day=1") == "https://news.example/gossip?day=1");
  CHECK(verdict(blocklist, "https://news.example/") == "-");
}

TEST_CASE_METHOD(Lists, "each entry reaches as far as it says, and no further") {
  const auto blocklist = of(sample() + "secure.example:443\nads.example/page\n.zip\n");
  for (const char* url :
       {"http://bads.example/", "http://ads.example.org/", "http://example/", "http://www.tracker.example/",
        "http://192.0.2.7/", "http://news.example/gossip?day=1", "https://news.example/gossip?day=12",
        "http://other.example/ads.example", "http://secure.example/", "http://zip.example/", "http://./"}) {
    CHECK(verdict(*blocklist, url) == "-");
  }
  CHECK(verdict(*blocklist, "http://ads.example./") == "ads.example");
  CHECK(verdict(*blocklist, "http://ads.example/page") == "http://ads.example/page");
  CHECK(verdict(*blocklist, "https://secure.example/") == "secure.example:443");
  CHECK(verdict(*blocklist, "http://files.zip/") == "zip");

  std::string deep = "ads.example";
  for (int label = 0; label < 100; ++label) deep.insert(0, "a.");
  CHECK(verdict(*blocklist, "http://" + deep + "/") == "ads.example");
  CHECK(verdict(*of(deep), "http://b.c." + deep + "/") == deep);
}

TEST_CASE_METHOD(Lists, "a list reads the same however it was saved") {
  const auto respelt = [](const std::string& start, const auto& spell) {
    std::string bytes = start;
    for (const char c : sample()) bytes += spell(c);
    return bytes;
  };
  const std::string utf16 = respelt("\xFF\xFE", [](char c) { return std::string{c, '\0'}; });
  check_sample(*of(utf16));
  check_sample(*of(respelt("\xFE\xFF", [](char c) { return std::string{'\0', c}; })));
  check_sample(*of(respelt("\xEF\xBB\xBF", [](char c) { return c == '\n' ? "\r\n" : std::string{c}; })));
  check_sample(*of(respelt("", [](char c) { return c == '\n' ? '\r' : c; })));
  check_sample(*of(sample() + "\uFEFF" + sample().substr(0, sample().size() - 1)));

  gzFile packed = gzopen(list.c_str(), "wb");
  gzwrite(packed, utf16.data(), static_cast<unsigned>(utf16.size()));
  gzclose(packed);
  check_sample(*again());
  CHECK(bad.empty());

  fs::resize_file(list, fs::file_size(list) - 12);
  CHECK_THROWS_WITH(again(), ContainsSubstring(list.string()));
}

TEST_CASE_METHOD(Lists, "a bad line is reported with its number, and the rest is taken") {
  check_sample(*of("a,b\r\n\r\n" + std::string(3'000'000, 'x') + ".example\n" + sample() + "?"));
  CHECK(bad == std::vector<std::string>{"list:1: a,b", "list:3: " + std::string(200, 'x'), "list:9: ?"});
}

TEST_CASE_METHOD(Lists, "a file that is no list is refused by name, and an empty one blocks nothing") {
  CHECK_THROWS_WITH(again(), ContainsSubstring(list.string()));
  CHECK_THROWS_WITH(Blocklist({folder.path()}, index), ContainsSubstring(folder.path().string()));
  CHECK_THROWS_WITH(of("<html>\n<h1>Not found</h1>\n"), ContainsSubstring(list.string()));
  CHECK_THROWS_WITH(of(std::string(100, '\1') + "\nby.chance\n"), ContainsSubstring("is not text"));
  const auto blocklist = of("# nothing yet\n");
  CHECK(blocklist->entries() == 0);
  CHECK(verdict(*blocklist, "http://ads.example/") == "-");
}

TEST_CASE_METHOD(Lists, "the index is reused until a list changes") {
  CHECK_FALSE(of(sample())->reused());
  CHECK(of(sample())->reused());
  check_sample(*again());

  const auto written = fs::last_write_time(list);
  write_file(list, sample().replace(sample().find("ads"), 3, "adz"));
  fs::last_write_time(list, written);
  CHECK(verdict(*again(), "http://adz.example/") == "adz.example");
  CHECK(verdict(*again(), "http://ads.example/") == "-");

  write_file(folder / "second", "ads.example\nadz.example");
  const Blocklist both({list, folder / "second"}, index);
  CHECK(both.entries() == 5);
  CHECK(verdict(both, "http://ads.example/") == "ads.example");
}

TEST_CASE_METHOD(Lists, "damage anywhere in the index changes no answer") {
  of(sample());
  const fs::path file = index / GENERATE("keys", "filter");
  const std::string whole = read_file(file);
  REQUIRE_FALSE(whole.empty());
  for (std::size_t at = 0; at < whole.size(); at += 1 + whole.size() / 20) {
    write_file(file, std::string(whole).replace(at, 1, 1, static_cast<char>(~whole[at])));
    check_sample(*again());
    write_file(file, whole.substr(0, at));
    check_sample(*again());
  }
  fs::remove(file);
  check_sample(*again());
  CHECK(again()->reused());
}

TEST_CASE_METHOD(Lists, "a filter of other lists is not trusted") {
  of("a.example\nb.example\nc.example\nd.example");
  const std::string stale = read_file(index / "filter");
  of(sample());
  write_file(index / "filter", stale);
  check_sample(*again());
}

TEST_CASE_METHOD(Lists, "a build that is broken off leaves nothing that is trusted later") {
  of("other.example");
  write_file(list, sample() + "bad line\n");
  const auto stop = [](const Blocklist::BadLine&) { throw std::runtime_error("stopped"); };
  CHECK_THROWS_WITH(Blocklist({list}, index, {.bad_line = stop}), "stopped");
  write_file(index / "keys.new", std::string(1000, 'x'));
  const auto blocklist = again();
  CHECK_FALSE(blocklist->reused());
  check_sample(*blocklist);
  CHECK(std::distance(fs::directory_iterator(index), {}) == 2);
}

TEST_CASE_METHOD(Lists, "an index of version 1 is read") {
  fs::create_directory(index);
  fs::copy(SEINE_FIXTURES "/blocklist/keys-v1", index / "keys");
  const auto blocklist = of(sample());
  CHECK(blocklist->reused());
  check_sample(*blocklist);
}

// The filter alone would be wrong about some hundreds of these.
TEST_CASE_METHOD(Lists, "threads get exact answers from a large list") {
  constexpr int names = 400'000;
  const auto name = [](int number) { return "n" + std::to_string(number) + ".example"; };
  std::string text;
  for (int number = 0; number < names; number += 4) text += name(number) + "\n";
  const auto blocklist = of(text);
  CHECK(blocklist->entries() == names / 4);

  std::atomic<int> wrong = 0;
  const auto ask = [&](int first, int end) {
    for (int number = first; number < end; ++number) {
      if (blocklist->blocks(UrlView("http://www." + name(number) + "/")) != (number % 4 == 0)) ++wrong;
    }
  };
  std::thread other(ask, 0, names / 2);
  ask(names / 2, names);
  other.join();
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace seine
