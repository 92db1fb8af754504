#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace seine {

// An IPv6 address, or an IPv4 address in its IPv4-mapped form.
class IpAddress {
 public:
  // "192.0.2.1", "2001:db8::1" or "[2001:db8::1]".
  static std::optional<IpAddress> parse(std::string_view text);

  // `block` is an address, or a range such as "10.0.0.0/8". False if it is neither.
  bool is_in(std::string_view block) const;
  // Whether it belongs to a host on the public internet, by IANA's registries of special-purpose
  // addresses. An IPv6 address that carries an IPv4 one (NAT64, 6to4) is judged by that.
  bool is_public() const;

 private:
  IpAddress embedded_v4(std::size_t offset) const;

  std::array<std::uint8_t, 16> bytes_{};
};

}  // namespace seine
