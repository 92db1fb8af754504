// What the simulated web says, as a pure function of its options. simulator.hpp serves it.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace seine {

struct SimulatedWebOptions {
  std::uint32_t hosts = 10;  // at most 100,000
  std::uint32_t pages_per_host = 100;
  std::uint32_t links_per_page = 20;  // from 2 to 100,000
  std::uint32_t page_bytes = 4096;    // at most 64 MiB; a page is longer where its links need the room
  double cross_host_share = 0.1;      // of the links, apart from the one that leads first to each page
  std::chrono::microseconds latency{0};
  std::uint64_t seed = 1;

  // Adds to every host: redirects, broken links, links that are not HTTP, links to hosts under .invalid,
  // a robots.txt that disallows some linked pages, and a sitemap with pages that no page links to.
  bool quirks = false;
  // With quirks: what the second host asks for, and how much longer the third takes to answer.
  std::chrono::microseconds crawl_delay{100'000};
  std::chrono::microseconds slow_host_latency{100'000};

  // Gets a line per request, before the reply is sent. Its fields, between tabs: the times of arrival and
  // of reply (seconds on the monotonic clock), host with port, target, status.
  std::optional<std::filesystem::path> log;
  std::uint16_t port = 0;  // the same for every host; 0 takes any that is free
};

// Hosts are numbered from 0. The pages of each form a tree below its root, with up to eight children
// a page. All other links lead to pages of those trees, so they are repeats.
class SimulatedSite {
 public:
  struct Reply {
    unsigned status = 200;
    std::string_view type = "text/html; charset=utf-8";
    std::string location;
    std::string body;
  };

  // Throws std::invalid_argument naming an option that is out of range.
  explicit SimulatedSite(SimulatedWebOptions options);

  // "127.1.0.1" and upwards.
  static std::string address(std::uint32_t host);
  // "127.1.0.1:8080"
  std::string authority(std::uint32_t host) const;
  // "http://127.1.0.1:8080"
  std::string origin(std::uint32_t host) const;

  Reply get(std::uint32_t host, std::string_view target) const;
  std::chrono::microseconds latency(std::uint32_t host) const;
  // Each target that a right crawl from the roots asks of every host, once: /robots.txt, the sitemap,
  // redirects and broken links too.
  void for_each_target(const std::function<void(const std::string&)>& visit) const;

 private:
  std::string page(std::uint32_t host, std::uint32_t number) const;
  static std::string quirky_links(std::uint32_t number);
  std::string robots(std::uint32_t host) const;
  std::string sitemap(std::uint32_t host) const;

  SimulatedWebOptions options_;
  std::string prose_;
};

}  // namespace seine
