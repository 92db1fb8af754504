#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "frontier/model/records.hpp"

namespace seine {

// Why a host is not being asked for more, right now.
enum class HostWait : std::uint8_t {
  fetching,     // it has all the requests that it may have
  ready,        // for a free connection, unless the crawl is paused or its budget is spent
  delay,        // the configured one
  crawl_delay,  // of its robots.txt
  slow,         // the delay follows its response time
  overloaded,   // it has answered 429 or 503
  retry_after,
  parked,    // it keeps failing, and will be probed
  retries,   // all it has queued waits to be tried again
  address,   // other hosts take up its address
  in_line,   // other hosts keep the connections busy
  budget,    // its own or its domain's
  given_up,  // its URLs fail with no request
  done,      // it has nothing queued
  paused,
  not_due,  // a client has given all its URLs a later time
};
constexpr std::array<std::string_view, 16> host_wait_names = {
    "fetching", "ready",   "delay",   "crawl_delay", "slow",     "overloaded", "retry_after", "parked",
    "retries",  "address", "in_line", "budget",      "given_up", "done",       "paused",      "not_due"};

struct HostReport {
  std::string name;
  std::string address;  // empty until it is known
  std::uint64_t queued = 0;
  std::uint64_t in_flight = 0;
  std::uint64_t fetched = 0;
  std::uint64_t failed = 0;
  Duration response_time{};
  Duration delay{};
  HostWait wait = HostWait::done;
  Time until = never;  // where the wait has a known end
  HostErrors errors;
  bool paused = false;
  bool has_own_delay = false;  // which an operator has set

  std::uint64_t urls_with_errors() const { return failed + errors.client + errors.server + errors.other; }
};

struct PolitenessOptions;

// Of a host that another process may be fetching from, by its last commit.
HostReport report_stored_host(const HostRecord&, const PolitenessOptions&, Time now);

}  // namespace seine
