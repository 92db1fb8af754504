#include "server/dashboard/history.hpp"

#include <boost/json/serialize.hpp>

#include "tests/support/catch.hpp"
#include "tests/support/temp_folder.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

constexpr Time start(1'700'000'000s);

std::string saved(const History& history) { return boost::json::serialize(history.to_json()); }

// A page a second.
void run_for(History& history, Time from, std::uint64_t seconds) {
  Stats stats;
  for (; stats.urls.fetched <= seconds; ++stats.urls.fetched)
    history.add(stats, from + std::chrono::seconds(stats.urls.fetched));
}

TEST_CASE("A week of history is small, and covers the week evenly") {
  constexpr std::uint64_t week = 7 * 24 * 3600;
  History history;
  run_for(history, start, week);
  CHECK(saved(history).size() < 50'000);
  CHECK(history.recent().size() == History::most_recent);
  CHECK(history.recent().back().fetched == week);

  const auto& whole = history.whole();
  REQUIRE(whole.size() >= History::most_whole / 2);
  const std::uint64_t step = whole[1].fetched;
  for (std::size_t i = 0; i < whole.size(); ++i) REQUIRE(whole[i].fetched == i * step);
  CHECK(whole.back().fetched + step > week);
}

TEST_CASE("The time between runs takes no room, even if the clock went back") {
  History first;
  run_for(first, start, 1000);
  History second(saved(first));
  CHECK(second.whole() == first.whole());
  run_for(second, start + GENERATE(24h, -24h), 10);
  CHECK(second.recent().back().elapsed_ms == 1'010'000);
  CHECK(second.recent().back().run == 2);
}

TEST_CASE("A history of version 1 is read") {
  const std::string stored = test::read_file(SEINE_FIXTURES "/dashboard/history-v1.json");
  const History history(stored);
  CHECK(history.recent().at(1) == Sample{.elapsed_ms = 1000,
                                         .unix_time = 1798269290,
                                         .run = 1,
                                         .accepted = 3754,
                                         .skipped = 2175,
                                         .queued = 3440,
                                         .fetched = 314,
                                         .failed = 0,
                                         .bytes = 1014875});
  CHECK(saved(history) == stored);

  for (std::size_t length = 0; length < stored.size(); ++length)
    REQUIRE_THROWS_WITH(History(stored.substr(0, length)), "it is damaged");
  CHECK_THROWS_WITH(History(R"({"version":1,"step_ms":0,"recent":[[1,2]],"whole":[]})"), "it is damaged");
  CHECK_THROWS_WITH(History(R"({"version":2})"), "it is from a later release");
}

}  // namespace
}  // namespace seine
