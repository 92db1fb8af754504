// What a folder keeps of each flag of `crawl` and `serve`.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace seine {

enum class Persistence : std::uint8_t {
  one_run,  // nothing
  values,   // as they were typed
  toggle,   // that it is on
  files,    // their absolute paths; of a pipe, only that it is needed
  secret,   // only that it is needed
  headers,  // those that every host gets; of the others, their names
  proxy,    // its address, or only that it is needed if that has a password
  host,     // its address, without any password
  redis,    // the same. The server asks for its password itself
};

// `flag` has no dashes before it. Nothing for a name that is no flag.
std::optional<Persistence> persistence_of(std::string_view flag);

}  // namespace seine
