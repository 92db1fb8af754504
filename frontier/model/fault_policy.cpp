#include "frontier/model/fault_policy.hpp"

#include <array>

namespace seine {
namespace {

// docs/reference/politeness.md shows this table to users.
// clang-format off
constexpr std::array<FaultPolicy, fault_count> policies = {{
    {Fault::none,               "none",               Retry::nothing,  0,             Silence::none,   true},
    {Fault::deferred,           "deferred",           Retry::for_free, 0,             Silence::none,   false},
    {Fault::robots,             "robots",             Retry::nothing,  0,             Silence::none,   false},
    {Fault::private_address,    "private_address",    Retry::origin,   0,             Silence::none,   false},
    {Fault::no_such_host,       "no_such_host",       Retry::origin,   1,             Silence::remote, false},
    {Fault::dns,                "dns",                Retry::origin,   as_configured, Silence::local,  false},
    {Fault::no_route,           "no_route",           Retry::origin,   as_configured, Silence::local,  false},
    {Fault::connect,            "connect",            Retry::origin,   as_configured, Silence::remote, true},
    {Fault::proxy,              "proxy",              Retry::origin,   as_configured, Silence::proxy,  false},
    {Fault::certificate,        "certificate",        Retry::origin,   0,             Silence::none,   true},
    {Fault::tls,                "tls",                Retry::origin,   1,             Silence::remote, true},
    {Fault::timeout,            "timeout",            Retry::url,      as_configured, Silence::remote, true},
    {Fault::connection_lost,    "connection_lost",    Retry::url,      as_configured, Silence::remote, true},
    {Fault::bad_reply,          "bad_reply",          Retry::url,      1,             Silence::none,   true},
    {Fault::lease_expired,      "lease_expired",      Retry::at_once,  as_configured, Silence::none,   true},
    {Fault::server_error,       "server_error",       Retry::url,      as_configured, Silence::none,   true},
    {Fault::overloaded,         "overloaded",         Retry::url,      as_configured, Silence::none,   true},
    {Fault::robots_unavailable, "robots_unavailable", Retry::origin,   as_configured, Silence::none,   true},
    {Fault::cut_body,           "cut_body",           Retry::url,      2,             Silence::none,   true},
    {Fault::too_slow,           "too_slow",           Retry::url,      1,             Silence::none,   true},
    {Fault::too_large,          "too_large",          Retry::nothing,  0,             Silence::none,   true},
    {Fault::bad_coding,         "bad_coding",         Retry::nothing,  0,             Silence::none,   true},
    {Fault::too_many_links,     "too_many_links",     Retry::nothing,  0,             Silence::none,   true},
    {Fault::bad_sitemap,        "bad_sitemap",        Retry::nothing,  0,             Silence::none,   true},
    {Fault::unwanted_type,      "unwanted_type",      Retry::nothing,  0,             Silence::none,   true},
    {Fault::excluded,           "excluded",           Retry::nothing,  0,             Silence::none,   false},
    {Fault::removed,            "removed",            Retry::nothing,  0,             Silence::none,   false},
    {Fault::render_failed,      "render_failed",      Retry::nothing,  0,             Silence::none,   true},
    {Fault::render_incomplete,  "render_incomplete",  Retry::url,      2,             Silence::none,   true},
}};
// clang-format on

constexpr bool in_order() {
  for (std::size_t i = 0; i < policies.size(); ++i) {
    if (static_cast<std::size_t>(policies[i].fault) != i) return false;
  }
  return true;
}
static_assert(in_order());

}  // namespace

const FaultPolicy& policy_for(Fault fault) { return policies.at(static_cast<std::size_t>(fault)); }

bool is_error(Fault fault) {
  return fault > Fault::private_address && fault != Fault::excluded && fault != Fault::removed;
}

Fault fault_of_status(int status) {
  if (status == 429 || status == 503) return Fault::overloaded;
  // 501 and 505 say that the request itself is not supported, which no retry changes.
  const bool passing = status == 408 || (status / 100 == 5 && status != 501 && status != 505);
  return passing ? Fault::server_error : Fault::none;
}

}  // namespace seine
