#include "base/quantities.hpp"

#include "base/usage_error.hpp"
#include "tests/support/catch.hpp"

using namespace seine;
using namespace std::chrono_literals;

TEST_CASE("quantities are read as people type them") {
  CHECK(parse_count("--n", "1_000_000") == 1'000'000);
  CHECK(parse_count("--n", "1.5G") == 1'500'000'000);
  CHECK(parse_count("--n", "2e9") == 2'000'000'000);
  CHECK(parse_count("--n", "10m") == 10'000'000);
  CHECK(parse_bytes("--n", "512MB") == 512 << 20);
  CHECK(parse_bytes("--n", "2GiB") == 2ULL << 30);
  CHECK(parse_share("--n", "1%") == 0.01);
  CHECK(parse_share("--n", "1/64") == 0.015625);
  CHECK(parse_duration("--n", "0.5") == 500ms);
  CHECK(parse_duration("--n", "250ms") == 250ms);
  CHECK(parse_duration("--n", "2w") == 336h);
}

TEST_CASE("a count or a size may have its digits in groups") {
  const std::string text =
      GENERATE("5,000,000", "5 000 000", "5'000'000", "5.000.000", "5\u202F000\u202F000");
  CAPTURE(text);
  CHECK(parse_count("--n", text) == 5'000'000);
  CHECK(parse_bytes("--n", text) == 5'000'000);
  CHECK(parse_bytes("--n", text + " KiB") == 5'000'000ULL << 10);
}

TEST_CASE("a mark that may be a decimal one is not taken for a group's") {
  for (const char* text : {"1,5M", "0,500", "5,00", "1,0000", "5.000"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(parse_count("--n", text), UsageError);
    CHECK_THROWS_AS(parse_bytes("--n", text), UsageError);
  }
  CHECK_THROWS_AS(parse_duration("--n", "1,500"), UsageError);
  CHECK(parse_count("--n", "1.500k") == 1500);
}

TEST_CASE("what is no quantity is refused") {
  const std::string text =
      GENERATE("", "-1", "nan", "inf", "1e9999", "ten", "1 2x", "5 parsecs", "1/0", "0x10");
  CAPTURE(text);
  CHECK_THROWS_AS(parse_count("--n", text), UsageError);
  CHECK_THROWS_AS(parse_bytes("--n", text), UsageError);
  CHECK_THROWS_AS(parse_share("--n", text), UsageError);
  CHECK_THROWS_AS(parse_duration("--n", text), UsageError);
}

TEST_CASE("quantities are shown for people") {
  CHECK(show_count(1'234'567) == "1,234,567");
  CHECK(show_counted(1, "seed") == "1 seed");
  CHECK(show_counted(0, "seed") == "0 seeds");
  CHECK(show_counted(2500, "entry", "entries") == "2,500 entries");
  CHECK(show_duration(24h) == "24 h");
  CHECK(show_bytes(3'565'158) == "3.4 MiB");
  CHECK(show_duration(192s) == "3 min 12 s");
  CHECK(printable("a\x1b[2J\r\n") == "a\\x1B[2J\\x0D\\x0A");
}
