#pragma once

#include "app/settings/settings.hpp"

namespace CLI {
class App;
}

namespace seine {

// Adds the flags of a crawl, which write into `settings`.
void add_crawl_flags(CLI::App& command, CrawlSettings& settings);
// Call after parsing: reads the config file, and sets the defaults that depend on other flags.
void finish_crawl_flags(CLI::App& command, CrawlSettings& settings);

// The same two for `serve`, which takes the flags that are not about fetching.
void add_serve_flags(CLI::App& command, CrawlSettings& settings);
void finish_serve_flags(CLI::App& command, CrawlSettings& settings);

// Throws WrongCall, naming `flag`, if other machines can reach the address and there is no token.
void require_token_off_loopback(const std::string& flag, const ListenAddress&, const std::string& token);

}  // namespace seine
