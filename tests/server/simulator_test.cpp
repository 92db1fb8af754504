#include "server/simulator/simulator.hpp"

#include <arpa/inet.h>
#include <sys/resource.h>
#include <unistd.h>

#include <deque>
#include <map>
#include <set>
#include <sstream>

#include "frontier/url/url_view.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temp_folder.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

std::vector<std::string> between(const std::string& text, const std::string& before, char after) {
  std::vector<std::string> found;
  for (std::size_t at = text.find(before); at != std::string::npos; at = text.find(before, at)) {
    at += before.size();
    found.push_back(text.substr(at, text.find(after, at) - at));
  }
  return found;
}

// A crawl of one host of the model, which knows only what the replies tell it.
struct Walk {
  Walk(const SimulatedSite& site, std::uint32_t host) : origin(site.origin(host)) {
    const SimulatedSite::Reply robots = site.get(host, "/robots.txt");
    disallowed = between(robots.body, "Disallow: ", '\n');
    depths["/robots.txt"] = 0;
    offer("/", "/", 0);
    for (const std::string& url : between(robots.body, "Sitemap: ", '\n')) offer("/", url, 0);
    for (; !queue.empty(); queue.pop_front()) {
      const std::string target = queue.front();
      const SimulatedSite::Reply reply = site.get(host, target);
      ++statuses[reply.status];
      if (!reply.location.empty()) offer(target, reply.location, depths[target]);
      for (const std::string& link : between(reply.body, "href=\"", '"'))
        offer(target, link, depths[target] + 1);
      for (const std::string& link : between(reply.body, "<loc>", '<')) offer(target, link, 1);
    }
  }

  void offer(const std::string& from, std::string link, int depth) {
    ++links;
    link = link.substr(0, link.find('#'));
    if (link.starts_with(origin + "/")) link.erase(0, origin.size());
    if (link.find(':') != std::string::npos) return elsewhere.push_back(link);
    if (link[0] != '/') link = from.substr(0, from.rfind('/') + 1) + link;
    if (!disallowed.empty() && link.starts_with(disallowed[0])) return refused.push_back(link);
    if (depths.emplace(link, depth).second) queue.push_back(link);
  }

  std::string origin;
  std::deque<std::string> queue;
  std::map<std::string, int> depths;
  std::map<unsigned, int> statuses;
  std::vector<std::string> disallowed, refused, elsewhere;
  int links = 0;
};

// Sends `requests` on one connection, and returns all that comes back until the server closes it.
std::string exchange(const std::string& address, std::uint16_t port, const std::string& requests) {
  sockaddr_in peer{.sin_family = AF_INET, .sin_port = htons(port)};
  inet_pton(AF_INET, address.c_str(), &peer.sin_addr);
  const int descriptor = socket(AF_INET, SOCK_STREAM, 0);
  std::string received;
  if (connect(descriptor, reinterpret_cast<sockaddr*>(&peer), sizeof peer) == 0) {
    send(descriptor, requests.data(), requests.size(), MSG_NOSIGNAL);
    char piece[4096];
    for (ssize_t size = 0; (size = recv(descriptor, piece, sizeof piece, 0)) > 0;)
      received.append(piece, size);
  }
  close(descriptor);
  return received;
}

std::string last_request(const std::string& target, const std::string& method = "GET") {
  return method + " " + target + " HTTP/1.1\r\nConnection: close\r\n\r\n";
}

TEST_CASE("a walk from a simulated root asks for exactly the listed targets") {
  const SimulatedSite site({.hosts = 3,
                            .pages_per_host = GENERATE(1U, 2U, 9U, 10U, 200U),
                            .links_per_page = GENERATE(2U, 20U),
                            .cross_host_share = GENERATE(0.1, 1.0),
                            .quirks = GENERATE(false, true),
                            .port = 8080});
  std::multiset<std::string> listed;
  site.for_each_target([&](const std::string& target) { listed.insert(target); });
  std::multiset<std::string> asked;
  for (const auto& entry : Walk(site, 1).depths) asked.insert(entry.first);
  CHECK(asked == listed);
}

TEST_CASE("simulated pages are few hops deep, and have the links and the size asked for") {
  const SimulatedSite site(
      {.hosts = 5, .pages_per_host = 500, .links_per_page = 40, .page_bytes = 12'000, .port = 81});
  const Walk walk(site, 4);
  CHECK(walk.statuses == std::map<unsigned, int>{{200, 500}});
  CHECK(walk.links == 1 + 500 * 40);
  CHECK(static_cast<double>(walk.elsewhere.size()) / walk.links == Approx(0.1).margin(0.01));
  for (const auto& [target, depth] : walk.depths) {
    REQUIRE(depth <= 3);
    if (target != "/robots.txt") REQUIRE(site.get(4, target).body.size() == 12'000);
  }
  std::set<std::string> others;
  for (const std::string& url : walk.elsewhere) {
    others.emplace(UrlView(url).authority());
    REQUIRE(walk.depths.contains(std::string(UrlView(url).target())));
  }
  CHECK(others == std::set<std::string>{"127.1.0.1:81", "127.1.0.2:81", "127.1.0.3:81", "127.1.0.4:81"});
}

TEST_CASE("a simulated page depends on the seed alone, and has one spelling") {
  const SimulatedSite site({.seed = 7});
  CHECK(site.get(3, "/pages/5.html").body == SimulatedSite({.seed = 7}).get(3, "/pages/5.html").body);
  CHECK(between(site.get(3, "/pages/5.html").body, "href=\"", '"') !=
        between(SimulatedSite({.seed = 8}).get(3, "/pages/5.html").body, "href=\"", '"'));
  for (const char* target : {"", "*", "/pages/0.html", "/pages/05.html", "/pages/100.html", "/pages/5.html?",
                             "/pages/4294967301.html", "/old/0.html", "/sitemap.xml"}) {
    CHECK(site.get(3, target).status == 404);
  }
}

TEST_CASE("a simulated web has each of its quirks") {
  const SimulatedSite site({.pages_per_host = 10, .cross_host_share = 0, .latency = 5ms, .quirks = true});
  const Walk walk(site, 0);
  CHECK(walk.statuses == std::map<unsigned, int>{{200, 15}, {301, 2}, {404, 2}});
  CHECK(walk.refused.size() == 2);
  CHECK(site.get(0, walk.refused.at(0)).status == 200);
  CHECK(walk.elsewhere.size() == 6);
  for (const std::string& link : walk.elsewhere) {
    if (link.starts_with("http")) CHECK(UrlView(link).name().ends_with(".invalid"));
  }
  CHECK_THAT(site.get(1, "/robots.txt").body, ContainsSubstring("\nCrawl-delay: 0.1\n"));
  CHECK_THAT(site.get(0, "/robots.txt").body, !ContainsSubstring("Crawl-delay"));
  CHECK(site.latency(1) == 5ms);
  CHECK(site.latency(2) == 105ms);
}

TEST_CASE("the simulator names what it cannot do") {
  CHECK_THROWS_WITH(SimulatedWeb({.hosts = 0}), ContainsSubstring("hosts must be from 1 to 100000, not 0"));
  CHECK_THROWS_WITH(SimulatedWeb({.cross_host_share = 1.5}), ContainsSubstring("not 1.5"));
  const test::TempFolder folder;
  CHECK_THROWS_WITH(SimulatedWeb({.log = folder / "absent/log"}), ContainsSubstring("absent/log"));
  const SimulatedWeb first({});
  CHECK_THROWS_WITH(SimulatedWeb({.port = first.port()}),
                    ContainsSubstring("127.1.0.1:" + std::to_string(first.port())));
}

TEST_CASE("the simulator answers several requests on a connection, late, and logs them") {
  const test::TempFolder folder;
  SimulatedWebOptions options{.latency = 20ms, .quirks = true, .log = folder / "log"};
  const SimulatedWeb web(options);
  options.port = web.port();
  const std::string replies =
      exchange("127.1.0.2", web.port(), "GET / HTTP/1.1\r\n\r\n" + last_request("/old/0.html"));
  CHECK(replies.starts_with("HTTP/1.1 200 OK\r\n"));
  CHECK_THAT(replies, ContainsSubstring("Content-Length: 4096\r\n"));
  CHECK_THAT(replies,
             ContainsSubstring("\r\n\r\n" + SimulatedSite(options).get(1, "/").body + "HTTP/1.1 301 "));
  CHECK_THAT(replies, ContainsSubstring("Location: /moved/0.html\r\n"));
  CHECK(web.requests() == 2);

  std::istringstream log(test::read_file(folder / "log"));
  for (const char* expected : {"\t/\t200", "\t/old/0.html\t301"}) {
    double arrival = 0;
    double reply = 0;
    std::string rest;
    std::getline(log >> arrival >> reply, rest);
    CHECK(reply - arrival > 0.0199);
    CHECK(rest == "\t127.1.0.2:" + std::to_string(web.port()) + expected);
  }

  CHECK(exchange("127.1.0.1", web.port(), last_request("/", "HEAD")).ends_with("\r\n\r\n"));
  CHECK(exchange("127.1.0.1", web.port(), "not HTTP\r\n\r\n").empty());
}

TEST_CASE("the simulator serves 10,000 hosts, each on its own loopback address") {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  if (files.rlim_max < 10'100) {
    WARN("not run: the hard limit on open files is too low");
    return;
  }
  const SimulatedWeb web({.hosts = 10'000});
  std::set<std::string> addresses;
  for (const std::string& seed : web.seeds()) addresses.emplace(UrlView(seed).name());
  CHECK(addresses.size() == 10'000);
  for (const std::string& address : {*addresses.begin(), *addresses.rbegin()}) {
    REQUIRE(address.starts_with("127."));
    CHECK_THAT(exchange(address, web.port(), last_request("/")),
               ContainsSubstring("Page 0 of " + address + "<"));
  }
}

}  // namespace
}  // namespace seine
