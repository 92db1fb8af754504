#pragma once

#include <cstdint>

namespace seine {

// What kept a fetch from being a plain, whole answer. The numbers are stored: add at the end.
// frontier/model/fault_policy.cpp has each one's name and what follows from it.
enum class Fault : std::uint8_t {
  none,
  // No request was made.
  deferred,
  robots,
  private_address,
  // No answer came.
  no_such_host,
  dns,
  no_route,
  connect,
  proxy,
  certificate,
  tls,
  timeout,
  connection_lost,
  bad_reply,
  lease_expired,
  // An answer came.
  server_error,
  overloaded,
  robots_unavailable,
  cut_body,
  too_slow,
  too_large,
  bad_coding,
  too_many_links,
  bad_sitemap,
  unwanted_type,
  // No request was made: --exclude or the blocklist has come to name the URL since it was accepted.
  excluded,
  // No request was made: an operator has dropped its host's queue, or a client has deleted it.
  removed,
  // An answer came, and the browser had trouble with it.
  render_failed,      // the page has passed a limit, or has crashed its tab
  render_incomplete,  // a request that it needs has failed, in a way that may pass
};
constexpr std::size_t fault_count = static_cast<std::size_t>(Fault::render_incomplete) + 1;

}  // namespace seine
