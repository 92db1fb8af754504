#include "storage/codec.hpp"

#include <random>

#include "frontier/model/manifest.hpp"
#include "frontier/model/records.hpp"
#include "frontier/model/rule_settings.hpp"
#include "tests/support/catch.hpp"

using namespace seine;
using namespace std::literals;

namespace {

struct Older {
  std::uint64_t number = 0;
  std::string text;
  void fields(auto& io) { io(number, text); }
};

struct Newer {
  std::uint64_t number = 0;
  std::string text;
  std::vector<Key> added = {Key{1, 2}};
  void fields(auto& io) { io(number, text, added); }
};

}  // namespace

TEST_CASE("records have the documented bytes") {
  CHECK(encode(Older{300, "ab"}) == "\xAC\x02\x02"s + "ab");
  CHECK(encode(Older{0, "a"}) == "\0\x01"s + "a");
  CHECK(encode(Older{5, ""}) == "\x05");
  CHECK(encode(UrlRecord()).empty());
}

TEST_CASE("a field that a later release adds reads as empty") {
  const auto read = decode<Newer>(encode(Older{7, "text"}));
  CHECK(read.number == 7);
  CHECK(read.text == "text");
  CHECK(read.added.empty());
}

TEST_CASE("a limit of nothing is told from no limit, and from its default") {
  RuleSettings rules;
  CHECK(!decode<RuleSettings>(encode(rules)).max_depth);
  rules.max_depth = 0;
  rules.traps.redirects = 0;
  CHECK(decode<RuleSettings>(encode(rules)).max_depth == 0U);
  CHECK(decode<RuleSettings>(encode(rules)).traps.redirects == 0);
}

TEST_CASE("random bytes are refused, or give a record that keeps its bytes from then on") {
  std::mt19937_64 random(1);
  int read = 0;
  int refused = 0;
  for (int i = 0; i < 5000; ++i) {
    std::string bytes(random() % 40, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random() % 8 == 0 ? random() : random() % 3);
    std::string once;
    try {
      once = encode(decode<HostRecord>(bytes));
    } catch (const std::runtime_error&) {
      ++refused;
      continue;
    }
    ++read;
    REQUIRE(encode(decode<HostRecord>(once)) == once);
  }
  CHECK(read > 100);
  CHECK(refused > 100);
}

TEST_CASE("times are written in UTC, to the millisecond") {
  CHECK(rfc_3339(Time(1'709'251'199'007'900us)) == "2024-02-29T23:59:59.007Z");
}
