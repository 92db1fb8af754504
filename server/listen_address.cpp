#include "server/listen_address.hpp"

#include <charconv>

#include "base/ascii.hpp"
#include "base/ip_address.hpp"
#include "base/quantities.hpp"
#include "base/usage_error.hpp"

namespace seine {

bool ListenAddress::is_loopback() const { return names_loopback(address); }

std::string ListenAddress::authority() const {
  return (address.find(':') == std::string::npos ? address : '[' + address + ']') + ':' +
         std::to_string(port);
}

ListenAddress parse_listen_address(std::string_view flag, std::string_view text) {
  const auto refuse = [&](const char* wanted) {
    throw UsageError(std::string(flag) + ": \"" + printable(text) + "\" " + wanted);
  };
  std::string_view name;
  std::string_view port = ascii::trim(text);
  if (const std::size_t colon = port.rfind(':'); colon != std::string_view::npos) {
    name = port.substr(0, colon);
    port.remove_prefix(colon + 1);
  }

  ListenAddress result;
  const auto [end, error] = std::from_chars(port.data(), port.data() + port.size(), result.port);
  if (error != std::errc() || end != port.data() + port.size())
    refuse("does not end in a port from 0 to 65535, as 8080 and 127.0.0.1:8080 do");
  if (name.empty() || ascii::same(name, "localhost")) return result;

  const bool bracketed = name.starts_with('[') && name.ends_with(']');
  if (!IpAddress::parse(name) || bracketed != (name.find(':') != std::string_view::npos))
    refuse("does not begin with an address, such as 127.0.0.1, 0.0.0.0 or [::1]");
  result.address = bracketed ? name.substr(1, name.size() - 2) : name;
  return result;
}

bool names_loopback(std::string_view name) {
  if (ascii::same(name, "localhost")) return true;
  const auto address = IpAddress::parse(name);
  return address && (address->is_in("127.0.0.0/8") || address->is_in("::1"));
}

}  // namespace seine
