#include "app/serve/redis_flags.hpp"

#include "app/settings/flag_group.hpp"

namespace seine::resp {

void add_flags(CLI::App& command, Settings& settings) {
  FlagGroup flags(command, "Filters over the Redis protocol");
  flags.value(
      "--redis-listen", "[ADDRESS:]PORT", "Serve BF.* and CF.* commands; a bare port is on loopback",
      [&](const std::string& text) { settings.listen = parse_listen_address("--redis-listen", text); });
  flags.bytes("--redis-memory", settings.store.memory, 4 << 10, 1ULL << 60,
              "Most memory of all filters together (4G)");
  flags.count("--redis-filters", settings.store.filters, 1, 1'000'000, "Most filters (10,000)");
  flags.count("--redis-connections", settings.limits.connections, 1, 100'000, "Most clients at once (1,000)");
  flags.value("--redis-idle", "TIME", "Close a connection that is silent for so long (1h)",
              [&](const std::string& text) {
                const auto idle =
                    std::chrono::ceil<std::chrono::milliseconds>(parse_duration("--redis-idle", text));
                if (idle.count() == 0) refuse_flag("--redis-idle", text, "more than 0, such as 30d");
                settings.limits.idle = idle;
              });
}

}  // namespace seine::resp
