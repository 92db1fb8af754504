#include <CLI/CLI.hpp>

#include "app/commands/commands.hpp"
#include "app/serve/run_service.hpp"
#include "app/settings/flags.hpp"

namespace seine {

void add_serve_command(CLI::App& program) {
  const auto settings = std::make_shared<ServiceSettings>();
  CLI::App& command = *program.add_subcommand("serve", "Run the frontier for crawlers of your own");
  add_serve_flags(command, settings->crawl);
  resp::add_flags(command, settings->redis);
  command.footer(
      "It fetches nothing, so robots.txt is the client's job. It runs until Ctrl-C or SIGTERM.\n"
      "Example: seine serve --dir frontier --listen 8080\n");
  command.callback([&command, settings] {
    finish_serve_flags(command, settings->crawl);
    if (settings->crawl.dir.empty()) throw UsageError("serve needs a folder for its state: give --dir DIR");
    if (const auto& address = settings->redis.listen) {
      require_token_off_loopback("--redis-listen", *address, settings->crawl.token);
    } else if (!settings->crawl.listen) {
      throw UsageError("serve needs a port: give --listen 8080, --redis-listen 6379, or both");
    }
    throw Exit(run_service(*settings));
  });
}

}  // namespace seine
