#include "server/listen_address.hpp"

#include <boost/url/authority_view.hpp>

#include "base/ascii.hpp"
#include "base/ip_address.hpp"
#include "base/parse_number.hpp"
#include "base/quantities.hpp"
#include "base/usage_error.hpp"

namespace seine {

bool ListenAddress::is_loopback() const { return names_loopback(address); }

std::string ListenAddress::authority() const {
  return (address.find(':') == std::string::npos ? address : '[' + address + ']') + ':' +
         std::to_string(port);
}

ListenAddress parse_listen_address(std::string_view flag, std::string_view text) {
  std::string given(ascii::trim(text));
  if (given.find(':') == std::string::npos) given.insert(0, ":");
  const auto parts = boost::urls::parse_authority(given);
  if (parts && !parts->has_userinfo()) {
    // Boost.URL reads a port that is out of range as 0.
    const auto port = parse_number<std::uint16_t>(parts->port());
    const std::string host(parts->encoded_host_address());
    if (port && (parts->encoded_host().empty() || ascii::same(host, "localhost"))) return {.port = *port};
    if (port && IpAddress::parse(host)) return {host, *port};
  }
  throw UsageError(
      std::string(flag) + ": cannot listen on \"" + printable(text) +
      "\". Give a port from 0 to 65535, or an address and a port, such as 0.0.0.0:8080 or [::1]:8080.");
}

bool names_loopback(std::string_view name) {
  if (ascii::same(name, "localhost")) return true;
  const auto address = IpAddress::parse(name);
  return address && (address->is_in("127.0.0.0/8") || address->is_in("::1"));
}

}  // namespace seine
