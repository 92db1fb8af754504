// A value of --header, and who may see it.
#pragma once

#include <cstdint>
#include <string>

namespace seine {

// Only a header for every host is written to the archive and the saved settings.
enum class HeaderReach : std::uint8_t { every_host, seed_hosts, auth_host };

struct HeaderFlag {
  // Throws UsageError, whose message does not repeat the text.
  explicit HeaderFlag(const std::string& typed);

  // "Name: value", or "Name:" to remove a default.
  std::string line() const { return name + (value.empty() ? ":" : ": ") + value; }
  HeaderReach reach() const;

  std::string name;
  std::string value;
};

bool has_control_character(std::string_view text);

}  // namespace seine
