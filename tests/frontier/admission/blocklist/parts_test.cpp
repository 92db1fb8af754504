#include <random>
#include <set>

#include "frontier/admission/blocklist/key_file.hpp"
#include "frontier/admission/blocklist/list_syntax.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temp_folder.hpp"

namespace seine::blocklist {
namespace {

// Such as "host a.example; bad; ".
std::string parsed(std::string_view line) {
  constexpr std::array reaches{"domain ", "host ", "port ", "url "};
  std::string shown;
  const std::string_view fault = parse_line(line, [&](const Entry& entry) {
    shown.append(reaches.at(static_cast<std::size_t>(entry.reach))).append(entry.text);
    shown += entry.reach == Reach::port ? " " + std::to_string(entry.port) + "; " : "; ";
  });
  return fault.empty() ? shown : shown + "bad; ";
}

TEST_CASE("a domain has many spellings") {
  for (const char* line : {"a.example", " \tA.Example. ", "*.a.example", ".a.example", "||a.example^",
                           "\"a.example\"", "a.example # why", "a.example\t; why"}) {
    CHECK(parsed(line) == "domain a.example; ");
  }
  CHECK(parsed("Bücher.example") == "domain xn--bcher-kva.example; ");
  CHECK(parsed("_dmarc.a-b.example") == "domain _dmarc.a-b.example; ");
  CHECK(parsed("*.zip") == "domain zip; ");
}

TEST_CASE("addresses, ports and URLs") {
  CHECK(parsed("192.0.2.1 # why") == "host 192.0.2.1; ");
  CHECK(parsed("2001:DB8:0::1") == "host [2001:db8::1]; ");
  CHECK(parsed("[2001:db8::1]:81") == "port [2001:db8::1] 81; ");
  CHECK(parsed("localhost:8080") == "port localhost 8080; ");
  CHECK(parsed("HTTP://A.example:80/b/../%7eC#part # why") == "url http://a.example/~C; ");
  CHECK(parsed("a.example/?to=http://b") ==
        "url http://a.example/?to=http://b; url https://a.example/?to=http://b; ");
}

TEST_CASE("a hosts file's line") {
  CHECK(parsed("0.0.0.0 a.example\tB.example#note c.example") == "host a.example; host b.example; ");
  CHECK(parsed(":: intranet") == "host intranet; ");
  CHECK(parsed("127.0.0.1 localhost ip6-x.example localhost4.example") ==
        "host ip6-x.example; host localhost4.example; ");
  CHECK(parsed("0 a.example b,c d.example") == "host a.example; host d.example; bad; ");
}

TEST_CASE("lines that say nothing") {
  for (const char* line : {"", " \t", "# a.example", "! Title: x", "; x", "[Adblock Plus 2.0]",
                           "127.0.0.1 localhost localhost.localdomain local", "255.255.255.255 broadcasthost",
                           "::1 ip6-localhost ip6-loopback", "fe80::1%lo0 localhost", "0.0.0.0 0.0.0.0"}) {
    CHECK(parsed(line).empty());
  }
}

TEST_CASE("another syntax is refused, not misread") {
  for (const char* line : {"a.example##.advert",
                           "a.example#@#.advert",
                           "@@||a.example^",
                           "||a.example^$third-party",
                           "||a.example/x^",
                           "||^",
                           "*",
                           ".",
                           "*.",
                           "ads.*.example",
                           "a..example",
                           "a.example,b.example",
                           "a.example b.example",
                           "site",
                           "12345",
                           "192.0.2",
                           "192.0.2.0/24",
                           "2001:db8::/32",
                           "a.example:",
                           ":80",
                           "a.example:65536",
                           "*.a.example:80",
                           "ftp://a.example/",
                           "http://",
                           "http://a.example/ads/*",
                           "http://*.a.example/",
                           "/banner/",
                           "address=/a.example/0.0.0.0",
                           "someone@a.example"}) {
    INFO(line);
    CHECK(parsed(line) == "bad; ");
  }
}

TEST_CASE("keys that are sorted in runs and stored are the set that went in") {
  const std::size_t count = GENERATE(0, 1, 100, 20'000);
  // 40 bits less put every key under one prefix.
  const int shift = GENERATE(0, 40);
  const test::TempFolder folder;
  std::mt19937_64 random(count);
  KeySorter sorter(folder / "runs", 100);
  std::vector<Hash128> added;
  while (added.size() < count) {
    const bool repeat = !added.empty() && random() % 3 == 0;
    added.push_back(repeat ? added[random() % added.size()] : Hash128{random(), random() >> shift});
    sorter.add(added.back());
  }
  KeyFile::write(folder / "keys", {.source = {1, 2}, .shapes = 3},
                 [&](const KeySink& sink) { sorter.merge(sink); });

  CHECK(KeyFile::open(folder / "keys", {1, 3}) == nullptr);
  const auto file = KeyFile::open(folder / "keys", {1, 2});
  REQUIRE(file != nullptr);
  CHECK(file->label().shapes == 3);
  std::vector<Hash128> stored;
  file->scan([&](std::span<const Hash128> keys) { stored.insert(stored.end(), keys.begin(), keys.end()); });
  const std::set<Hash128, KeyOrder> model(added.begin(), added.end());
  CHECK(std::equal(stored.begin(), stored.end(), model.begin(), model.end()));
  CHECK(std::all_of(model.begin(), model.end(), [&](const Hash128& key) {
    return file->contains(key) && !file->contains({key.low + 1, key.high});
  }));
  CHECK_FALSE(file->contains({UINT64_MAX, UINT64_MAX}));
}

}  // namespace
}  // namespace seine::blocklist
