#include <CLI/CLI.hpp>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <memory>

#include "app/commands/commands.hpp"
#include "app/exit.hpp"
#include "base/quantities.hpp"
#include "crawler/robots/robots.hpp"
#include "crawler/seeds/seed_reader.hpp"
#include "frontier/url/canonical.hpp"

namespace seine {
namespace {

struct RobotsOptions {
  std::string file;
  std::string url;
  std::string agent = "seine";
  std::string user_agent;
};

std::string read_start(const std::string& path) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(path == "-" ? stdin
                                                                     : std::fopen(path.c_str(), "rb"));
  std::string bytes(max_robots_bytes, '\0');
  if (file) bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file.get()));
  if (!file || std::ferror(file.get()) != 0) {
    const std::string why = std::strerror(errno);
    throw UsageError("cannot read " + printable(path) + ": " + why);
  }
  return bytes;
}

RobotsFile rules_for(const RobotsOptions& options, std::string_view bytes) {
  if (!options.user_agent.empty()) return parse_robots(bytes, product_token(options.user_agent));
  // A bare name stands as it is, even a browser's.
  const bool is_user_agent = options.agent.find('/') != std::string::npos;
  return parse_robots(bytes, is_user_agent ? product_token(options.agent) : options.agent, {});
}

void run(const RobotsOptions& options) {
  const std::optional<std::string> url =
      seed_url(options.url.starts_with('/') ? "http://host" + options.url : options.url);
  if (!url)
    throw UsageError('"' + printable(options.url) +
                     "\" is neither an http or https URL nor a path such as /a");
  const RobotsFile file = rules_for(options, read_start(options.file));
  const RobotsVerdict verdict = check_robots(file.rules, UrlView(*url).target());
  std::cout << (verdict.allowed ? "allowed\n" : "disallowed\n")
            << (verdict.rule.empty() ? "no rule forbids it" : verdict.rule) << '\n';
}

}  // namespace

void add_robots_command(CLI::App& program) {
  const auto options = std::make_shared<RobotsOptions>();
  CLI::App& command = *program.add_subcommand(
      "robots", "Check whether a robots.txt allows a URL, and show the matching rule");
  command.add_option("FILE", options->file, "The robots.txt file. Use - for standard input")
      ->type_name("")
      ->required();
  command.add_option("URL", options->url, "The URL to check, or just its path and query")
      ->type_name("")
      ->required();
  CLI::Option* agent =
      command.add_option("--agent", options->agent, "Check the rules for the crawler with this name")
          ->type_name("NAME")
          ->capture_default_str();
  command
      .add_option("--user-agent", options->user_agent,
                  "Check the rules that a crawl with this --user-agent would obey")
      ->type_name("TEXT")
      ->excludes(agent);
  command.callback([options] { run(*options); });
}

}  // namespace seine
