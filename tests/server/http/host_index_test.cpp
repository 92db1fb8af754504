#include "server/http/host_index.hpp"

#include <algorithm>
#include <random>
#include <thread>

#include "tests/support/catch.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

struct Hosts final : CrawlReader {
  explicit Hosts(std::size_t count, unsigned seed) {
    std::mt19937 random(seed);
    for (std::size_t i = 0; i < count; ++i)
      all.push_back({.name = "site-" + std::to_string(i), .queued = random() % 50});
  }
  void scan_hosts(const std::function<void(const HostReport&)>& visit) const override {
    const std::scoped_lock lock(scanning);
    for (const HostReport& host : all) visit(host);
  }
  std::optional<HostReport> report_host(std::string_view name) const override {
    return all.at(std::stoul(std::string(name.substr(5))));
  }
  Progress progress() const override { throw std::logic_error("the index reads only hosts"); }
  Explanation explain(std::string_view) const override {
    throw std::logic_error("the index reads only hosts");
  }

  std::vector<HostReport> all;
  mutable std::mutex scanning;
};

std::vector<std::string> names_of(const std::vector<HostReport>& hosts) {
  std::vector<std::string> names(hosts.size());
  std::transform(hosts.begin(), hosts.end(), names.begin(), [](const HostReport& host) { return host.name; });
  return names;
}

TEST_CASE("A page of hosts is a slice of the list, searched and sorted whole") {
  Hosts hosts(1000, 1);
  HostIndex index(hosts);
  const HostQuery query{.search = GENERATE("", "7", "nowhere"),
                        .descending = GENERATE(true, false),
                        .offset = GENERATE(0U, 35U, 995U),
                        .limit = GENERATE(0U, 1U, 12U)};

  std::vector<HostReport> model = hosts.all;
  std::erase_if(model,
                [&](const HostReport& host) { return host.name.find(query.search) == std::string::npos; });
  std::sort(model.begin(), model.end(), [&](const HostReport& a, const HostReport& b) {
    return a.queued == b.queued ? a.name < b.name
           : query.descending   ? a.queued > b.queued
                                : a.queued < b.queued;
  });
  const HostPage page = index.query(query);
  CHECK(page.matching == model.size());
  model.resize(std::min(model.size(), query.offset + query.limit));
  model.erase(model.begin(),
              model.end() - static_cast<std::ptrdiff_t>(model.size() - std::min(model.size(), query.offset)));
  CHECK(names_of(page.hosts) == names_of(model));
}

TEST_CASE("While a scan is slow, queries answer from the last one, with present figures") {
  Hosts hosts(10, 2);
  HostIndex index(hosts);
  const HostQuery query{.search = "site-3"};
  index.query(query);

  const std::scoped_lock stuck(hosts.scanning);
  hosts.all[3].fetched = 77;
  for (int i = 0; i < 30; ++i) {
    REQUIRE(index.query(query).hosts.at(0).fetched == 77);
    std::this_thread::sleep_for(10ms);
  }
}

TEST_CASE("The copy and the report's list are bounded") {
  Hosts hosts(10'000, 3);
  CHECK(HostIndex(hosts, 100).query({}).searched == 100);
  hosts.all[9000].fetched = 1000;
  CHECK(names_of(busiest_hosts(hosts, 1, 1h).hosts) == std::vector<std::string>{"site-9000"});
  CHECK(busiest_hosts(hosts, 1, 0ms).searched < 10'000);
}

}  // namespace
}  // namespace seine
