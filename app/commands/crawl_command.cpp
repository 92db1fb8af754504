#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <filesystem>

#include "app/commands/commands.hpp"
#include "app/crawl/run_crawl.hpp"
#include "app/settings/flags.hpp"
#include "base/quantities.hpp"
#include "crawler/crawl_files.hpp"
#include "server/simulator/simulator.hpp"
#include "storage/rocks_store.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

// About half a minute, in which the filter grows four times.
CrawlSettings demo_settings() {
  CrawlSettings settings = default_crawl_settings();
  settings.frontier.politeness.delay = 100ms;
  settings.frontier.filter.capacity = 500;
  settings.access.proxy = "";
  settings.listen.emplace();
  settings.is_demo = true;
  // A person wants time to look around; a script wants an end.
  settings.stay = isatty(STDIN_FILENO) == 1 && isatty(STDERR_FILENO) == 1;
  return settings;
}

SimulatedWebOptions demo_web() {
  SimulatedWebOptions web;
  web.hosts = 40;
  web.pages_per_host = 100;
  web.latency = 10ms;
  web.quirks = true;
  web.crawl_delay = 150ms;
  web.slow_host_latency = 50ms;
  return web;
}

std::string new_temporary_folder() {
  std::string name = std::filesystem::temp_directory_path() / "seine-demo-XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    throw std::system_error(errno, std::generic_category(), "cannot make " + name);
  return name;
}

}  // namespace

void add_crawl_command(CLI::App& program) {
  const auto settings = std::make_shared<CrawlSettings>(default_crawl_settings());
  CLI::App& command = *program.add_subcommand("crawl", "Crawl from seeds; the same --dir again carries on");
  add_crawl_flags(command, *settings);
  command.footer(
      "Defaults are in brackets. A flag shown with ... may be repeated.\n"
      "The folder keeps the settings, so a later run needs only --dir and any passwords.\n"
      "Exit status: 0 finished, 1 failed, 2 a wrong call, 3 no seed could be fetched, 130 interrupted.\n"
      "Example: seine crawl https://example.org/ --max-pages 100\n");
  command.callback([&command, settings] {
    finish_crawl_flags(command, *settings);
    throw Exit(run_crawl(*settings));
  });
}

void add_demo_command(CLI::App& program) {
  const auto settings = std::make_shared<CrawlSettings>(demo_settings());
  CLI::App& command =
      *program.add_subcommand("demo", "Crawl a simulated web on this machine; needs no internet");
  add_crawl_flags(command, *settings);
  for (const char* flag :
       {"URL", "--seeds", "--cluster", "--name", "--partitions", "--node-timeout", "--unset", "--resume"})
    command.remove_option(command.get_option(flag));
  command.get_option("--dir")->description("The crawl's folder (a new temporary one)");
  command.get_option("--delay")->description("Least pause between requests to one host (0.1)");
  command.get_option("--capacity")->description("URLs that the first layer is sized for (500)");
  command.footer("It listens on a free port, and on a terminal it stays until Ctrl-C.\n");
  command.callback([&command, settings] {
    finish_crawl_flags(command, *settings);
    if (!settings->dir.empty() && has_rocks_store(CrawlFolder{settings->dir}.state()))
      throw UsageError("--dir: " + printable(settings->dir) +
                       " holds a crawl, and each demo has a web of its own");
    // Its seeds are all there is to fetch: the links that lead elsewhere end in .invalid.
    const SimulatedWeb web(demo_web());
    settings->urls = web.seeds();
    if (settings->dir.empty()) settings->dir = new_temporary_folder();
    Console console(settings->quiet, settings->log_format);
    console.info("A simulated web of " + std::to_string(settings->urls.size()) + " hosts is up, from " +
                 settings->urls.front() + " on.");
    console.info("It has repeated links, redirects, broken links, a slow host and robots.txt rules.");
    throw Exit(run_crawl(*settings));
  });
}

}  // namespace seine
