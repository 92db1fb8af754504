#pragma once

#include <functional>

#include "app/settings/settings.hpp"

namespace CLI {
class App;
}

namespace seine {

// Adds the flags of a crawl, which write into `settings`.
void add_crawl_flags(CLI::App& command, CrawlSettings& settings);
// Call after parsing: reads the config file, notes what was given, and checks what no kept setting can mend.
void finish_crawl_flags(CLI::App& command, CrawlSettings& settings);

// The same two for `serve`, which takes the flags that are not about fetching.
void add_serve_flags(CLI::App& command, CrawlSettings& settings);
void finish_serve_flags(CLI::App& command, CrawlSettings& settings);

// Takes flags as if they had been given, but for those that the command does not have. Then sets the defaults
// that depend on other flags, so every run calls it once.
void apply_flags(const FlagValues&, CrawlSettings& settings);
// The first half of that, for the flags that `add` gives a command.
void apply_flags(const FlagValues&, const std::function<void(CLI::App&)>& add);

// Throws UsageError, naming `flag`, if other machines can reach the address and there is no token.
void require_token_off_loopback(const std::string& flag, const ListenAddress&, const std::string& token);

}  // namespace seine
