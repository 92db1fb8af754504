// The commands that clients send around their real work.
#include <unistd.h>

#include "base/ascii.hpp"
#include "base/quantities.hpp"
#include "server/resp/commands.hpp"
#include "server/token.hpp"

namespace seine::resp {
namespace {

// Clients choose features by these. They are the releases whose replies ours follow.
constexpr std::string_view redis_version = "8.0.0";
constexpr int bloom_module_version = 80000;
constexpr std::size_t longest_name = 1024;

void authenticate(Session& session, std::string_view user, std::string_view password) {
  const std::string& token = session.service.token;
  if (user != "default" || (!token.empty() && !is_token(password, token)))
    throw Refusal("WRONGPASS invalid username-password pair or user is disabled.");
  session.authenticated = true;
}

std::string_view checked_name(std::string_view name, const std::string& what = "Client names") {
  if (name.size() > longest_name)
    throw Refusal("ERR " + what + " can have at most " + show_count(longest_name) + " bytes");
  if (std::ranges::any_of(name, [](char c) { return c < '!' || c > '~'; }))
    throw Refusal("ERR " + what + " cannot contain spaces, newlines or special characters.");
  return name;
}

[[noreturn]] void refuse_subcommand(Arguments request) {
  throw Refusal("ERR unknown subcommand " + quoted(request[1]));
}

void list_modules(Replies& replies) {
  replies.array(1);
  replies.map(2);
  for (const char* word : {"name", "bf", "ver"}) replies.bulk(word);
  replies.integer(bloom_module_version);
}

void auth(Session& session, Arguments request) {
  if (request.size() > 3) throw Refusal("ERR syntax error");
  if (request.size() == 2 && session.service.token.empty()) {
    throw Refusal(
        "ERR AUTH <password> called without any password configured for the default user. Are you sure your "
        "configuration is correct?");
  }
  authenticate(session, request.size() == 3 ? request[1] : "default", request.back());
  session.replies.ok();
}

void hello(Session& session, Arguments request) {
  Replies& replies = session.replies;
  const std::int64_t protocol =
      request.size() == 1
          ? replies.protocol
          : integer_argument(request[1], "ERR Protocol version is not an integer or out of range");
  if (protocol != 2 && protocol != 3) throw Refusal("NOPROTO unsupported protocol version");
  Arguments credentials;
  std::string name = session.name;
  for (std::size_t i = 2; i < request.size(); ++i) {
    if (ascii::same(request[i], "AUTH") && i + 2 < request.size()) {
      credentials = request.subspan(i + 1, 2);
      i += 2;
    } else if (ascii::same(request[i], "SETNAME") && i + 1 < request.size()) {
      name = checked_name(request[++i]);
    } else {
      throw Refusal("ERR Syntax error in HELLO option " + quoted(request[i]));
    }
  }
  if (!credentials.empty()) authenticate(session, credentials[0], credentials[1]);
  if (!session.authenticated)
    throw Refusal("NOAUTH HELLO must be called with the client already authenticated");
  session.name = name;
  replies.protocol = static_cast<int>(protocol);

  replies.map(7);
  for (const char* word : {"server", "redis", "version"}) replies.bulk(word);
  replies.bulk(redis_version);
  replies.bulk("proto");
  replies.integer(protocol);
  replies.bulk("id");
  replies.integer(session.id);
  for (const char* word : {"mode", "standalone", "role", "master", "modules"}) replies.bulk(word);
  list_modules(replies);
}

void client(Session& session, Arguments request) {
  const auto is = [&](std::string_view subcommand, std::size_t arguments) {
    if (!ascii::same(request[1], subcommand)) return false;
    if (request.size() != arguments) refuse_count("client|" + std::string(subcommand));
    return true;
  };
  Replies& replies = session.replies;
  if (is("ID", 2)) return replies.integer(session.id);
  if (is("GETNAME", 2)) return session.name.empty() ? replies.null() : replies.bulk(session.name);
  if (is("INFO", 2)) return replies.text(session.description());
  if (is("LIST", 2)) {
    std::string lines;
    for (const Session* other : session.service.sessions) lines += other->description();
    return replies.text(lines);
  }
  if (is("SETNAME", 3)) {
    session.name = checked_name(request[2]);
  } else if (is("SETINFO", 4)) {
    const bool names = ascii::same(request[2], "LIB-NAME");
    if (!names && !ascii::same(request[2], "LIB-VER"))
      throw Refusal("ERR Unrecognized option " + quoted(request[2]));
    (names ? session.library_name : session.library_version) =
        checked_name(request[3], std::string(request[2]));
  } else {
    refuse_subcommand(request);
  }
  replies.ok();
}

// Gathers the sections of INFO that were asked for.
class InfoText {
 public:
  explicit InfoText(Arguments wanted) : wanted_(wanted) {}

  InfoText& section(std::string_view title) {
    shown_ = wanted_.empty() || std::ranges::any_of(wanted_, [&](std::string_view name) {
               return ascii::same(name, title) || ascii::same(name, "all") || ascii::same(name, "default") ||
                      ascii::same(name, "everything");
             });
    if (shown_) text.append(text.empty() ? "# " : "\r\n# ").append(title).append("\r\n");
    return *this;
  }
  InfoText& line(std::string_view name, std::string_view value) {
    if (shown_) text.append(name).append(":").append(value).append("\r\n");
    return *this;
  }
  InfoText& line(std::string_view name, std::integral auto value) {
    return line(name, std::to_string(value));
  }

  std::string text;

 private:
  Arguments wanted_;
  bool shown_ = false;
};

void info(Session& session, Arguments request) {
  const Service& service = session.service;
  const FilterStore& store = service.store;
  InfoText out(request.subspan(1));
  out.section("Server")
      .line("redis_version", redis_version)
      .line("redis_mode", "standalone")
      .line("server_name", "seine")
      .line("seine_version", SEINE_VERSION)
      .line("arch_bits", 8 * sizeof(void*))
      .line("process_id", ::getpid())
      .line("tcp_port", service.port)
      .line("uptime_in_seconds",
            (std::chrono::steady_clock::now() - service.started) / std::chrono::seconds(1));
  out.section("Clients")
      .line("connected_clients", service.sessions.size())
      .line("maxclients", service.limits.connections);
  out.section("Memory")
      .line("used_memory", store.memory())
      .line("maxmemory", store.limits().memory)
      .line("maxmemory_policy", "noeviction");
  out.section("Persistence").line("loading", 0).line("aof_enabled", 1).line("log_syncs", store.syncs());
  out.section("Stats")
      .line("total_connections_received", service.sessions_ever)
      .line("total_commands_processed", service.commands_run);
  out.section("Replication").line("role", "master").line("connected_slaves", 0);
  out.section("Modules").line("module", "name=bf,ver=" + std::to_string(bloom_module_version));
  out.section("Cluster").line("cluster_enabled", 0);
  out.section("Keyspace");
  for (std::uint32_t database = 0; database < database_count; ++database) {
    if (const std::size_t keys = store.names(database).size(); keys > 0)
      out.line("db" + std::to_string(database), "keys=" + std::to_string(keys) + ",expires=0,avg_ttl=0");
  }
  session.replies.text(out.text);
}

void select_database(Session& session, Arguments request) {
  integer_argument(request[1], "ERR value is not an integer or out of range");
  session.database = integer_argument(request[1], "ERR DB index is out of range", 0, database_count - 1);
  session.replies.ok();
}

void ping(Session& session, Arguments request) {
  request.size() == 1 ? session.replies.status("PONG") : session.replies.bulk(request[1]);
}

void modules(Session& session, Arguments request) {
  if (!ascii::same(request[1], "LIST")) refuse_subcommand(request);
  list_modules(session.replies);
}

void quit(Session& session, Arguments) {
  session.ended = true;
  session.replies.ok();
}

void reset(Session& session, Arguments) {
  session.reset();
  session.replies.status("RESET");
}

}  // namespace

Commands connection_commands() {
  constexpr unsigned always = Command::before_auth | Command::never_queued;
  return {
      {"auth", 2, Command::any, auth, Command::before_auth},
      {"hello", 1, Command::any, hello, Command::before_auth},
      {"ping", 1, 2, ping},
      {"echo", 2, 2, ping},
      {"select", 2, 2, select_database},
      {"client", 2, Command::any, client},
      {"info", 1, Command::any, info, Command::lists},
      {"module", 2, 2, modules},
      {"quit", 1, Command::any, quit, always},
      {"reset", 1, 1, reset, always},
      {"multi", 1, 1, [](Session& session, Arguments) { session.begin_transaction(); },
       Command::never_queued},
      {"exec", 1, 1, [](Session& session, Arguments) { session.run_transaction(); }, Command::never_queued},
      {"discard", 1, 1, [](Session& session, Arguments) { session.discard_transaction(); },
       Command::never_queued}};
}

}  // namespace seine::resp
