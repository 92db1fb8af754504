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

struct RobotsCall {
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

RobotsFile rules_for(const RobotsCall& call, std::string_view bytes) {
  if (!call.user_agent.empty()) return parse_robots(bytes, product_token(call.user_agent));
  // A bare name stands as it is, even a browser's.
  const bool is_user_agent = call.agent.find('/') != std::string::npos;
  return parse_robots(bytes, is_user_agent ? product_token(call.agent) : call.agent, {});
}

void run(const RobotsCall& call) {
  const std::optional<std::string> url =
      seed_url(call.url.starts_with('/') ? "http://host" + call.url : call.url);
  if (!url)
    throw UsageError('"' + printable(call.url) + "\" is neither an http or https URL nor a path such as /a");
  const RobotsFile file = rules_for(call, read_start(call.file));
  const RobotsVerdict verdict = check_robots(file.rules, UrlView(*url).target());
  std::cout << (verdict.allowed ? "allowed\n" : "disallowed\n")
            << (verdict.rule.empty() ? "no rule forbids it" : verdict.rule) << '\n';
}

}  // namespace

void add_robots_command(CLI::App& program) {
  const auto call = std::make_shared<RobotsCall>();
  CLI::App& command =
      *program.add_subcommand("robots", "Say whether a robots.txt allows a URL, and by which rule");
  command.add_option("FILE", call->file, "A robots.txt; - is standard input")->type_name("")->required();
  command.add_option("URL", call->url, "A URL, or only its path and query")->type_name("")->required();
  CLI::Option* agent = command.add_option("--agent", call->agent, "The name of any crawler")
                           ->type_name("NAME")
                           ->capture_default_str();
  command.add_option("--user-agent", call->user_agent, "Answer as a crawl with this --user-agent would")
      ->type_name("TEXT")
      ->excludes(agent);
  command.callback([call] { run(*call); });
}

}  // namespace seine
