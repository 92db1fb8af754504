// `crawl`, `demo`, `serve` and `check`, whose flags are in app/settings/flag_table.cpp.
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <filesystem>

#include "app/check/run_check.hpp"
#include "app/commands/commands.hpp"
#include "app/crawl/run_crawl.hpp"
#include "app/serve/run_service.hpp"
#include "app/settings/flags.hpp"
#include "app/temporary_folder.hpp"
#include "base/quantities.hpp"
#include "crawler/crawl_files.hpp"
#include "server/simulator/simulator.hpp"
#include "storage/rocks_store.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

// About half a minute, in which the filter freezes a layer about fifteen times.
CrawlSettings demo_settings() {
  CrawlSettings settings = default_crawl_settings();
  settings.frontier.politeness.delay = 100ms;
  settings.frontier.filter.capacity = 500;
  settings.frontier.limits.filter_shards = 4;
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

// CLI11 only collects what is typed, in `settings.given`.
void add_flag(CLI::App& command, const Flag& flag, FlagValues& given) {
  const auto take = [&given, name = flag.name](const Texts& values) { given[name] = values; };
  const std::string name = "--" + flag.name;
  CLI::Option* option = nullptr;
  if (flag.name == "urls") {
    option = command.add_option_function<Texts>("URL", take);
  } else if (flag.parser.arity == Arity::none) {
    option =
        command.add_flag_function(name, [take](std::int64_t on) { take(on > 0 ? Texts{"true"} : Texts()); });
  } else if (flag.parser.arity == Arity::one) {
    option =
        command.add_option_function<std::string>(name, [take](const std::string& text) { take({text}); });
    option->take_last();
  } else {
    option = command.add_option_function<Texts>(name, take)->allow_extra_args(false);
  }
  option->description(flag.help)->type_name(flag.parser.type)->group(flag.group);
}

CLI::App& add_run_command(CLI::App& program, const char* name, const char* help, CrawlSettings defaults,
                          ExitStatus (*run)(CrawlSettings&)) {
  const auto settings = std::make_shared<CrawlSettings>(std::move(defaults));
  CLI::App& command = *program.add_subcommand(name, help);
  for (const Flag& flag : flags_of(*settings)) add_flag(command, flag, settings->given);
  return *command.callback([&command, settings, run] {
    if (command.count("--config") > 1)
      throw UsageError("--config takes one file. Merge the files, or give the other settings as flags.");
    apply_command_line(*settings);
    throw Exit(run(*settings));
  });
}

ExitStatus start_demo(CrawlSettings& settings) {
  if (!settings.dir.empty() && has_rocks_store(CrawlFolder{settings.dir}.state()))
    throw UsageError(printable(settings.dir) + " already holds a crawl. A demo needs a new --dir.");
  // Its seeds are all there is to fetch: the links that lead elsewhere end in .invalid.
  const SimulatedWeb web(demo_web());
  settings.urls = web.seeds();
  if (settings.dir.empty())
    settings.dir = new_temporary_folder(std::filesystem::temp_directory_path(), "seine-demo");
  Console console(settings.quiet, settings.log_format);
  console.info("Started a simulated web of " + show_counted(settings.urls.size(), "host") +
               ". The first one is " + settings.urls.front());
  console.info("It has duplicate links, redirects, broken links, a slow host and robots.txt rules.");
  return run_crawl(settings);
}

ExitStatus start_service(CrawlSettings& settings) {
  if (settings.dir.empty()) throw UsageError("serve needs a directory for its data. Add --dir DIR.");
  if (!settings.listen && !settings.redis.listen && !settings.grpc.listen)
    throw UsageError("serve needs a port. Add --listen 8080, --grpc-listen 7071 or --redis-listen 6379.");
  return run_service(settings);
}

}  // namespace

void add_run_commands(CLI::App& program) {
  add_run_command(program, "crawl", "Crawl websites, or resume an earlier crawl", default_crawl_settings(),
                  [](CrawlSettings& settings) { return run_crawl(settings); })
      .footer(
          "Example: seine crawl https://example.org/ --max-pages 100\n"
          "Without --dir, the directory is named after the first seed's host.\n"
          "Settings are saved there, so to resume you need only --dir and any passwords.\n"
          "A flag shown with ... can be given more than once.\n"
          "Exit status: 0 success, 1 failure, 2 usage error, 3 nothing could be fetched, 130 interrupted.\n");

  CLI::App& demo = add_run_command(program, "demo", "Try seine on a simulated web, without internet access",
                                   demo_settings(), start_demo);
  demo.get_option("--dir")->description("Directory for the crawl's data (default: a new temporary one)");
  demo.get_option("--delay")->description("Minimum time between requests to a host (default: 0.1)");
  demo.get_option("--capacity")->description("Initial size of the filter in URLs (default: 500)");
  demo.footer("The dashboard listens on a free port. In a terminal, the demo runs until you press Ctrl-C.\n");

  CrawlSettings service = default_crawl_settings();
  service.command = Command::serve;
  add_run_command(program, "serve", "Serve a URL queue and duplicate filters to your own crawlers",
                  std::move(service), start_service)
      .footer(
          "Example: seine serve --dir frontier --listen 8080\n"
          "The server fetches nothing itself, so your crawlers must check robots.txt.\n"
          "It runs until Ctrl-C or SIGTERM.\n");

  CLI::App& check =
      add_run_command(program, "check", "Find the broken links of a site, or of a directory of HTML files",
                      default_check_settings(), run_check);
  check.get_option("URL")->description("The site's URL, a directory of HTML files, or a crawl's directory");
  check.get_option("--scope")->description(
      "Which pages belong to the site: prefix (default), host or domain");
  check.get_option("--delay")->description(
      "Minimum time between requests to a host (default: 1, and 0.1 for the site)");
  check.get_option("--retries")->description("Retry a failed request up to N times (default: 1)");
  check.get_option("--retry-wait")->description("Time before the first retry (default: 1)");
  check.get_option("--timeout")->description("Maximum time for one request (default: 20)");
  check.footer(
      "Example: seine check https://example.org/docs/\n"
      "Exit status: 0 no broken link, 1 broken links, 2 usage error, 3 the site could not be read in "
      "full.\n");
}

}  // namespace seine
