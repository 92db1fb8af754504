#include "base/time.hpp"

#include <random>

#include "tests/support/catch.hpp"

using namespace seine;

TEST_CASE("a time is read in each form that sitemaps and people write") {
  const auto [text, expected] = GENERATE(table<std::string, std::string>({
      {"2026-05-01", "2026-05-01T00:00:00.000Z"},
      {"2026-05-01 14:30", "2026-05-01T14:30:00.000Z"},
      {"2026-05-01t14:30:15.123456z", "2026-05-01T14:30:15.123Z"},
      {"2026-05-01T00:30:00+02:00", "2026-04-30T22:30:00.000Z"},
      {"2026-05-01T00:30:00-0330", "2026-05-01T04:00:00.000Z"},
      {"2024-02-29", "2024-02-29T00:00:00.000Z"},
      {"2026-02-29", ""},
      {"2026-05-01T24:00:00Z", ""},
      {"2026-05-01T14:30:00Z and more", ""},
      {"2026-5-1", ""},
      {"01/05/2026", ""},
      {"2026", ""},
      {"", ""},
  }));
  CAPTURE(text);
  const std::optional<Time> time = parse_rfc_3339(text);
  CHECK((time ? rfc_3339(*time) : "") == expected);
}

TEST_CASE("a time that was written is read back") {
  std::mt19937_64 random(1);
  for (int i = 0; i < 1000; ++i) {
    const Time time(std::chrono::milliseconds(random() % 4'000'000'000'000));
    REQUIRE(parse_rfc_3339(rfc_3339(time)) == time);
  }
}
