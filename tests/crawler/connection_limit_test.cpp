#include "crawler/connection_limit.hpp"

#include <algorithm>
#include <random>

#include "tests/support/catch.hpp"

namespace seine::test {
namespace {

// A network that answers in `latency` seconds, until it carries `capacity` responses a second.
struct NetworkModel {
  // Returns the mean rate.
  double run(int seconds) {
    constexpr int ticks_per_second = 20;
    std::uint64_t responses = 0;
    highest = 0;
    for (int tick = 0; tick < seconds * ticks_per_second; ++tick) {
      const std::size_t transfers = std::min(limit.value(), ready_hosts);
      const double rate = std::min(static_cast<double>(transfers) / latency, capacity);
      for (int i = std::poisson_distribution(rate / ticks_per_second)(random); i > 0; --i, ++responses)
        limit.count_response();
      now += Duration(std::chrono::seconds(1)) / ticks_per_second;
      limit.update(transfers, now);
      highest = std::max(highest, limit.value());
    }
    return static_cast<double>(responses) / seconds;
  }

  double latency = 0.5;
  double capacity = 1e9;
  std::size_t ready_hosts = SIZE_MAX;
  ConnectionLimit limit{256, 4096};
  std::size_t highest = 0;  // in the last run
  Time now{std::chrono::hours(1)};
  std::mt19937_64 random{1};
};

}  // namespace

TEST_CASE("the limit rises to the most where the network has room") {
  NetworkModel network{.latency = GENERATE(0.2, 1.0, 3.0)};
  network.run(static_cast<int>(20 + 25 * network.latency));
  CHECK(network.highest == 4096);
  CHECK(network.run(300) > 0.95 * 4096 / network.latency);
}

TEST_CASE("the silence before the first responses does not slow the rise") {
  NetworkModel network{.latency = 2, .capacity = 0.001};
  network.run(3);
  network.capacity = 1e9;
  network.run(30);
  CHECK(network.highest >= 864);
}

TEST_CASE("the limit stays near what fills the network, and follows it down and up") {
  NetworkModel network{.capacity = 2000};
  network.run(60);
  CHECK(network.run(600) > 0.85 * network.capacity);
  CHECK(network.highest <= 2000);

  network.capacity = 100;
  network.run(300);
  network.run(600);
  CHECK(network.highest <= 600);

  network.capacity = 4000;
  network.run(200);
  CHECK(network.run(300) > 0.85 * network.capacity);
}

TEST_CASE("a demand that grows slowly does not raise the limit on a network that is full") {
  NetworkModel network{.capacity = 400};
  for (network.ready_hosts = 250; network.ready_hosts < 3000; network.ready_hosts += 10) {
    network.run(10);
    REQUIRE(network.highest <= 600);
  }
}

TEST_CASE("the limit stays as it is where it is not reached, or was given") {
  NetworkModel few_hosts{.ready_hosts = 200};
  few_hosts.run(300);
  CHECK(few_hosts.highest == 256);

  NetworkModel given{.limit = {1000, 1000}};
  given.run(100);
  CHECK((given.highest == 1000 && given.limit.value() == 1000));
}

}  // namespace seine::test
