#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>

#include "frontier/model/records.hpp"

namespace seine {

// Until `until`, an origin's URLs are settled with this fault, and no request.
struct GivenUp {
  Time until;
  Fault fault = Fault::none;
  std::string detail;
};

// A queue and its host in memory: its record, and what need not outlast the process.
struct Host {
  Key key;
  HostRecord record;

  Time last_start;                     // of the latest lease
  Time scheduled = never;              // its place on the ready queue
  std::uint32_t leases = 0;            // not completed yet
  std::uint32_t transfers = 0;         // not released yet
  std::uint32_t turn = 0;              // leases since it left the backlog
  std::uint32_t counted_failures = 0;  // failures and refusals that were counted
  bool robots_leased = false;
  bool waits_for_address = false;
  bool changed = false;
  std::array<std::unique_ptr<GivenUp>, 2> given_up;  // http, https
  // Other hosts' robots.txt may redirect here. This host takes no lease of its own before `reserved_until`,
  // so that the first of those gets its turn. The others have been told to come back up to `last_turn_given`.
  const Host* reserved_by = nullptr;
  Time reserved_until;
  Time last_turn_given;
  bool foreign = false;  // it lies in another partition, and is not stored

  std::string origin(bool secure) const { return (secure ? "https://" : "http://") + record.name; }
};

}  // namespace seine
