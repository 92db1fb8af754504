#include "base/ip_address.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <charconv>
#include <string>

#include "base/ascii.hpp"

namespace seine {
namespace {

constexpr std::size_t v4_offset = 12;

constexpr std::array special_v4 = {
    "0.0.0.0/8",        // this network
    "10.0.0.0/8",       // private
    "100.64.0.0/10",    // behind a carrier's NAT
    "127.0.0.0/8",      // loopback
    "169.254.0.0/16",   // link-local
    "172.16.0.0/12",    // private
    "192.0.0.0/24",     // protocol assignments
    "192.0.2.0/24",     // documentation
    "192.88.99.0/24",   // 6to4 relays
    "192.168.0.0/16",   // private
    "198.18.0.0/15",    // benchmarking
    "198.51.100.0/24",  // documentation
    "203.0.113.0/24",   // documentation
    "224.0.0.0/3",      // multicast, reserved, broadcast
};

// Within global unicast, 2000::/3. All outside it is special.
constexpr std::array special_v6 = {
    "2001::/23",      // protocol assignments, Teredo among them
    "2001:db8::/32",  // documentation
    "3fff::/20",      // documentation
};

}  // namespace

std::optional<IpAddress> IpAddress::parse(std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  const std::string terminated(text);
  IpAddress address;
  if (inet_pton(AF_INET, terminated.c_str(), &address.bytes_[v4_offset]) == 1)
    return address.embedded_v4(v4_offset);
  if (inet_pton(AF_INET6, terminated.c_str(), address.bytes_.data()) == 1) return address;
  return {};
}

bool IpAddress::is_in(std::string_view block) const {
  const std::string_view first = ascii::take_until(block, '/');
  const auto base = parse(first);
  const unsigned skipped = first.find(':') == std::string_view::npos ? 8 * v4_offset : 0;
  unsigned bits = 128 - skipped;
  if (!block.empty() && std::from_chars(block.begin(), block.end(), bits).ptr != block.end()) return false;
  if (!base || bits > 128 - skipped) return false;

  bits += skipped;
  const std::size_t whole = bits / 8;
  return std::equal(bytes_.begin(), bytes_.begin() + whole, base->bytes_.begin()) &&
         (bits % 8 == 0 || (bytes_[whole] ^ base->bytes_[whole]) >> (8 - bits % 8) == 0);
}

bool IpAddress::is_public() const {
  const auto inside = [this](const char* block) { return is_in(block); };
  if (inside("0.0.0.0/0")) return std::none_of(special_v4.begin(), special_v4.end(), inside);
  if (inside("64:ff9b::/96")) return embedded_v4(v4_offset).is_public();
  if (inside("2002::/16")) return embedded_v4(2).is_public();
  return inside("2000::/3") && std::none_of(special_v6.begin(), special_v6.end(), inside);
}

IpAddress IpAddress::embedded_v4(std::size_t offset) const {
  IpAddress mapped;
  mapped.bytes_[10] = mapped.bytes_[11] = 0xFF;
  std::copy_n(&bytes_[offset], 4, &mapped.bytes_[v4_offset]);
  return mapped;
}

}  // namespace seine
