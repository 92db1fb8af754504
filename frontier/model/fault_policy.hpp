#pragma once

#include <cstdint>
#include <string_view>

#include "frontier/stats/fault.hpp"

namespace seine {

// What is tried again after a fault.
enum class Retry : std::uint8_t {
  nothing,   // the URL is settled
  for_free,  // the URL, and it costs no attempt
  at_once,   // the URL, with no back-off
  url,       // the URL, after a back-off
  origin,    // any URL of the origin, after a back-off that holds the whole host; costs the URL no attempt
};

// What a fault says about our own network.
enum class Silence : std::uint8_t {
  none,
  remote,  // no answer came, which may be the host's doing
  local,   // no route or no resolver, which is hardly the host's doing
  proxy,   // the proxy is out of reach, which is never the host's doing
};

struct FaultPolicy {
  Fault fault;
  std::string_view name;
  Retry retry;
  std::uint32_t most_retries;  // a cap on the configured number
  Silence silence;
  bool contacted;  // the host may have noticed, so its delay starts
};

constexpr std::uint32_t as_configured = UINT32_MAX;

const FaultPolicy& policy_for(Fault);

// Whether something went wrong. The other faults are decisions not to make the request.
bool is_error(Fault);

// The fault that a status alone amounts to.
Fault fault_of_status(int status);

}  // namespace seine
