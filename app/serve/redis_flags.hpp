#pragma once

#include <optional>

#include "server/listen_address.hpp"
#include "server/resp/limits.hpp"

namespace CLI {
class App;
}

namespace seine::resp {

struct Settings {
  std::optional<ListenAddress> listen;
  ServerLimits limits;
  StoreLimits store;
};

// Adds the flags of `serve` that begin with --redis.
void add_flags(CLI::App& command, Settings&);

}  // namespace seine::resp
