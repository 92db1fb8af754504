// `seine steer`, which sends the requests of server/http/steering_routes.hpp through a crawl's directory.
#include <CLI/CLI.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <iostream>

#include "app/commands/commands.hpp"
#include "app/crawl/steering_requests.hpp"
#include "app/crawl/stored_crawl.hpp"
#include "base/ascii.hpp"
#include "base/quantities.hpp"

namespace seine {
namespace {

struct SteerCall {
  std::string dir;
  std::string action;
  std::vector<std::string> arguments;
};

struct SteerAction {
  std::string_view name;
  std::string_view arguments;
  std::string_view path;  // empty if it only reads
  std::string_view help;
};

constexpr std::array<SteerAction, 9> steer_actions = {{
    {"delay", "HOST SECONDS", "/v1/hosts/delay", "set the host's delay; 'default' restores it"},
    {"pause", "HOST", "/v1/hosts/pause", "fetch nothing from the host"},
    {"resume", "HOST", "/v1/hosts/resume", "end that pause"},
    {"drop", "HOST", "/v1/hosts/drop", "drop the URLs that the host has queued"},
    {"retry", "HOST", "/v1/hosts/retry", "queue the host's failed URLs again"},
    {"exclude", "REGEX", "/v1/excludes/add", "skip the URLs that match"},
    {"unexclude", "REGEX", "/v1/excludes/remove", "remove that exclude, or one given with --exclude"},
    {"excludes", "", "", "list the excludes that are in force"},
    {"reload-blocklist", "", "/v1/blocklist/reload", "read the --blocklist files again"},
}};

const SteerAction& action_of(const SteerCall& call) {
  const auto* action = std::ranges::find(steer_actions, ascii::lower(call.action), &SteerAction::name);
  if (action == steer_actions.end())
    throw UsageError('"' + printable(call.action) + "\" is not an action. See seine steer --help.");
  const std::size_t expected = action->arguments.empty() ? 0 : 1 + std::ranges::count(action->arguments, ' ');
  if (call.arguments.size() != expected)
    throw UsageError(fmt::format("expected: seine steer DIR {} {}", action->name, action->arguments));
  return *action;
}

// It checks what it can, since a crawl that is stopped answers much later.
boost::json::object body_of(const SteerAction& action, const SteerCall& call, const StoredCrawl& crawl) {
  boost::json::object body;
  if (action.arguments.starts_with("HOST")) {
    // A running crawl also knows the hosts that it has not committed yet.
    body["host"] = FolderLock::is_held(crawl.folder.state())
                       ? call.arguments.front()
                       : known_hosts(crawl, {call.arguments.front()}).front();
  }
  if (action.name == "delay" && !ascii::same(call.arguments.back(), "default")) {
    const Duration delay = parse_duration("the delay", call.arguments.back());
    if (delay > std::chrono::hours(24)) refuse_flag("the delay", call.arguments.back(), "at most a day");
    body["seconds"] = std::chrono::duration<double>(delay).count();
  }
  if (action.arguments == "REGEX") {
    try {
      const Patterns compiled(call.arguments);
    } catch (const std::invalid_argument& error) {
      throw UsageError(printable(error.what()));
    }
    body["pattern"] = call.arguments.front();
  }
  return body;
}

void steer(const SteerCall& call) {
  const SteerAction& action = action_of(call);
  std::optional<StoredCrawl> crawl(call.dir);
  if (action.path.empty()) {
    for (const std::string& pattern :
         options_of_last_run(*crawl->with_pages().store, crawl->manifest).rules.exclude)
      std::cout << printable(pattern) << '\n';
    return;
  }
  const std::string body = boost::json::serialize(body_of(action, call, crawl->with_pages()));
  crawl.reset();
  const std::optional<HttpReply> reply = send_steering_request({call.dir}, action.path, body);
  if (!reply) {
    std::cout << "Nothing is running in " << printable(call.dir)
              << ". The change is made when the next run starts.\n";
    return;
  }
  const boost::json::value said = boost::json::parse(reply->body);
  const std::string text(said.at(reply->status == 200 ? "text" : "error").as_string());
  if (reply->status / 100 == 4) throw UsageError(text);
  if (reply->status != 200) throw std::runtime_error(text);
  std::cout << text << '\n';
}

}  // namespace

void add_steer_command(CLI::App& program) {
  const auto call = std::make_shared<SteerCall>();
  CLI::App& command = *program.add_subcommand(
      "steer", "Change a running crawl: slow or pause a host, exclude URLs, and more");
  command.add_option("DIR", call->dir, "The crawl's directory")->required()->type_name("");
  command.add_option("ACTION", call->action, "One of the actions below")->required()->type_name("");
  command
      .add_option("ARGUMENT", call->arguments,
                  "What the action needs. Put -- before a pattern that starts with -")
      ->type_name("");
  std::string footer;
  for (const SteerAction& action : steer_actions)
    footer += fmt::format("{}{}{}: {}\n", action.name, action.arguments.empty() ? "" : " ", action.arguments,
                          action.help);
  command.footer(
      footer +
      "Example: seine steer example.org delay www.example.org 5\nEach change lasts across restarts.\n");
  command.callback([call] { steer(*call); });
}

}  // namespace seine
