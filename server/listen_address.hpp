#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace seine {

struct ListenAddress {
  std::string address = "127.0.0.1";  // IPv6 without its brackets
  std::uint16_t port = 0;             // 0 for any that is free

  bool is_loopback() const;
  // "127.0.0.1:8080" or "[::1]:8080"
  std::string authority() const;
};

// "8080", ":8080", "localhost:8080", "0.0.0.0:8080" or "[::1]:8080". Throws UsageError naming `flag`.
ListenAddress parse_listen_address(std::string_view flag, std::string_view text);

// Whether `name` can only mean this machine, whatever any name server says.
bool names_loopback(std::string_view name);

}  // namespace seine
