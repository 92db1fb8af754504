#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace seine {

// By the flag's name without its dashes, each value as it is typed. A switch that is on has "true". One that
// is off has no value, like an empty list.
using FlagValues = std::map<std::string, std::vector<std::string>>;

enum class Command : std::uint8_t { crawl, serve };

// What the command line and the config file say, apart from what the folder keeps.
struct Call {
  Command command = Command::crawl;
  std::set<std::string> flags;  // all that the command has
  FlagValues given;
};

}  // namespace seine
