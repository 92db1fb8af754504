#include "app/settings/flags.hpp"

#include <CLI/CLI.hpp>
#include <cstdlib>

#include "app/exit.hpp"
#include "app/settings/cluster_flags.hpp"
#include "app/settings/config_file.hpp"
#include "app/settings/flag_group.hpp"
#include "app/settings/flag_persistence.hpp"
#include "base/ascii.hpp"
#include "base/quantities.hpp"
#include "frontier/admission/patterns.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;
using Texts = std::vector<std::string>;

constexpr std::uint64_t any_count = 1'000'000'000'000'000;
constexpr std::uint64_t any_small_count = 1'000'000'000;
constexpr std::size_t longest_token = 1024;

ScopeKind parse_scope(const std::string& text) {
  for (std::size_t i = 0; i < scope_names.size(); ++i) {
    if (ascii::same(text, scope_names[i])) return static_cast<ScopeKind>(i);
  }
  refuse_flag("--scope", text, "host, domain, prefix or any");
}

void add_scope_flags(FlagGroup flags, CrawlSettings& settings) {
  RuleOptions& rules = settings.frontier.rules;
  flags.value("--scope", "KIND",
              "host: the seeds' hosts, with or without www. (default)\ndomain: their registered domains\n"
              "prefix: the seeds' folders\nany: everything",
              [&](const std::string& text) { rules.scope = parse_scope(text); });
  flags.list("--include", "REGEX", rules.include, "Follow only links that match one of these");
  flags.list("--exclude", "REGEX", rules.exclude, "Follow no link that matches one of these");
  flags.list("--blocklist", "FILE", settings.blocklists,
             "URLs, hosts or domains never to fetch; a list or a hosts file");
  flags
      .list("--strip-param", "NAME", rules.strip_parameters,
            "Remove a query parameter from URLs; 'utm_*' matches a prefix")
      ->delimiter(',');
  flags.toggle("--keep-session-ids", rules.keep_session_ids, true,
               "Leave parameters such as jsessionid and PHPSESSID in links");
  flags.count("--max-depth", rules.max_depth, 0, any_small_count, "Follow at most so many links from a seed");
}

void add_download_flags(FlagGroup flags, CrawlSettings& settings) {
  flags.toggle("--assets", settings.crawler.reading.assets, true,
               "Also fetch images, scripts, media and style sheets");
  flags
      .list("--types", "TYPE", settings.crawler.fetching.types,
            "Download only HTML and these, such as application/pdf,image/*")
      ->delimiter(',');
  flags.time("--recrawl-after", "DURATION", settings.recrawl_after, 0s, Duration::max(),
             "Revisit the pages fetched longer ago than this, such as 7d");
}

void add_budget_flags(FlagGroup flags, Budgets& budgets) {
  flags.count("--max-pages", budgets.pages, 1, any_count, "Stop when so many URLs have been fetched");
  flags.count("--max-host-pages", budgets.sites.per_host, 1, any_count,
              "Take at most so many URLs from one host");
  flags.count("--max-domain-pages", budgets.sites.per_domain, 1, any_count,
              "Take at most so many URLs from one registered domain");
  flags.bytes("--max-bytes", budgets.bytes, 1, 1ULL << 60,
              "Stop when the bodies add up to this, such as 10G");
}

void add_politeness_flags(FlagGroup flags, PolitenessOptions& politeness) {
  flags.time("--delay", "SECONDS", politeness.delay, 0s, 24h, "Least pause between requests to one host (1)");
  flags.time("--max-crawl-delay", "SECONDS", politeness.max_crawl_delay, 0s, 24h,
             "Longest Crawl-delay that is obeyed in full (60)");
  flags.count("--per-host", politeness.per_host, 1, 1000, "Requests at a time to one host (1)");
  flags.count("--per-ip", politeness.per_address, 1, 100'000,
              "Requests at a time to one address (4, or --per-host if more)");
  flags.count("--retries", politeness.retries, 0, 100, "Further tries after a failure (3)");
  flags.time("--retry-wait", "SECONDS", politeness.retry_wait, 0s, 1h,
             "First back-off; it doubles with each failure (5)");
}

void add_access_flags(FlagGroup flags, CrawlSettings& settings) {
  AccessSettings& access = settings.access;
  FetchOptions& fetching = settings.crawler.fetching;
  flags.list("--header", "'NAME: VALUE'", access.headers,
             "Send this header too, to the seeds' hosts; a credential only to --auth-host");
  flags.text("--user", "NAME:PASSWORD", access.user, "Basic authentication, only for --auth-host");
  flags.text("--auth-host", "HOST", access.auth_host, "The host that credentials are for (the first seed's)");
  flags.text("--cookies", "FILE", access.cookie_file, "Start with these cookies, in Netscape's format");
  flags.toggle("--no-cookies", fetching.cookies, false, "Keep and send no cookies");
  flags.value("--proxy", "URL", "Use this proxy; '' for none (http_proxy, https_proxy, all_proxy)",
              [&](const std::string& text) { access.proxy = text; });
  flags.text("--ca-file", "FILE", fetching.ca_file, "Trust these certificates, in place of the system's");
  flags.list("--resolve", "HOST:PORT:ADDRESS", access.resolve, "Use this address, and ask no DNS");
  flags.text("--dns-servers", "ADDRESS[:PORT],...", fetching.dns_servers,
             "Ask these, in place of the system's");
  flags.toggle("--allow-private", fetching.allow_private, true,
               "Let links lead to loopback and private addresses");
}

void add_filter_flags(FlagGroup flags, FrontierOptions& frontier) {
  flags.count("--capacity", frontier.filter.capacity, 1, any_count,
              "URLs that the first layer is sized for (1M)");
  flags.value("--error-rate", "RATE", "Highest share of new URLs that may be taken for repeats (1e-6)",
              [&](const std::string& text) {
                frontier.filter.error_rate = parse_share("--error-rate", text);
                if (frontier.filter.error_rate <= 0 || frontier.filter.error_rate >= 1)
                  refuse_flag("--error-rate", text, "between 0 and 1");
              });
  flags.bytes("--filter-memory", frontier.filter.memory_limit, 1 << 10, 1ULL << 60,
              "Most memory for it; beyond that, every repeat is checked in the store");
  flags.value("--audit", "SHARE", "Share of the repeats checked in the store; 1 loses no URL (1/64)",
              [&](const std::string& text) {
                frontier.audit_share = parse_share("--audit", text);
                if (frontier.audit_share > 1) refuse_flag("--audit", text, "from 0 to 1");
              });
}

void add_trap_flags(FlagGroup flags, TrapLimits& traps) {
  flags.count("--max-fruitless", traps.fruitless, 0, any_small_count,
              "Pages with nothing new that one family of links may lead to (100)");
  flags.count("--max-subdomains", traps.subdomains, 0, any_small_count,
              "Hosts of one domain that links may add (1000)");
  flags.count("--max-redirects", traps.redirects, 0, 1000, "Redirects in a row (20)");
}

void add_resource_flags(FlagGroup flags, CrawlSettings& settings) {
  CrawlerOptions& crawler = settings.crawler;
  flags.count("--connections", crawler.connections, 1, 100'000, "Requests at a time, in all (256)");
  flags.count("--threads", crawler.threads, 1, 256, "Threads that read pages (one a core, up to 16)");
  flags.time("--timeout", "SECONDS", crawler.fetching.timeout, 100ms, 24h,
             "Longest time for one transfer (120)");
  flags.bytes("--max-body", crawler.fetching.max_body, 1, 1 << 30,
              "Cut a body here, as sent and as decoded (32M)");
}

void add_disk_flag(FlagGroup flags, CrawlSettings& settings) {
  flags.bytes("--disk-reserve", settings.disk_reserve, 0, 1ULL << 60,
              "Pause while less is free (256M, or a tenth of a smaller disk)");
}

LogFormat parse_log_format(const std::string& text) {
  if (ascii::same(text, "text")) return LogFormat::text;
  if (ascii::same(text, "json")) return LogFormat::json;
  refuse_flag("--log-format", text, "text or json");
}

void add_watching_flags(FlagGroup flags, CrawlSettings& settings) {
  flags.value("--listen", "[ADDRESS:]PORT",
              "Serve the dashboard, the API and /metrics; a bare port is on loopback",
              [&](const std::string& text) { settings.listen = parse_listen_address("--listen", text); });
  flags.text("--token", "TEXT", settings.token,
             "The secret that clients must send; needed off loopback (SEINE_TOKEN)");
  flags.value("--log-format", "FORMAT", "text (default), or json: one object a line",
              [&](const std::string& text) { settings.log_format = parse_log_format(text); });
}

// No message here repeats the token.
void finish_token(CrawlSettings& settings) {
  const char* inherited = std::getenv("SEINE_TOKEN");
  if (settings.token.empty() && inherited != nullptr) settings.token = inherited;
  // A token that was read from a file often ends in a line break.
  settings.token = std::string(ascii::trim(settings.token));
  const auto fits_a_header = [](char c) { return c > ' ' && c <= '~'; };
  if (settings.token.size() > longest_token || !std::ranges::all_of(settings.token, fits_a_header))
    throw UsageError("--token: a token is up to 1,024 ASCII letters, digits and marks, with no space");
}

void check_patterns(const std::string& flag, const Texts& patterns) {
  try {
    const Patterns compiled(patterns);
  } catch (const std::invalid_argument& error) {
    throw UsageError(flag + ": " + printable(error.what()));
  }
}

void add_log_flags(FlagGroup flags, CrawlSettings& settings) {
  flags.toggle("--log-skips", settings.log_skips, true,
               "Write the skipped links to skips.jsonl, but no repeats");
  flags.toggle("--log-repeats", settings.log_repeats, true,
               "The same, with the repeats: about nine links in ten");
  flags.toggle("--quiet", settings.quiet, true, "Show warnings only");
}

void add_config_flag(FlagGroup flags) {
  flags.value("--config", "FILE", "Take further flags from a TOML file: delay = 2",
              [](const std::string&) {});
}

void add_keeping_flags(FlagGroup flags, CrawlSettings& settings) {
  flags
      .list("--unset", "FLAG", settings.unset,
            "Clear a setting that the folder keeps, such as exclude, or all")
      ->delimiter(',');
  flags.toggle("--resume", settings.resume, true, "End a pause that an earlier run was told to make");
}

std::vector<std::string> values_of(const CLI::Option& option) {
  if (option.count() == 0) return {};
  const std::string& last = option.results().back();
  if (option.get_expected_min() == 0) return CLI::detail::to_flag_value(last) > 0 ? Texts{"true"} : Texts();
  return option.get_multi_option_policy() == CLI::MultiOptionPolicy::TakeLast ? Texts{last}
                                                                              : option.results();
}

Call read_call(CLI::App& command, Command which) {
  if (command.count("--config") > 1)
    throw UsageError("--config takes one file. Join them into one, or give the rest as flags");
  std::set<std::string> keys;
  if (command.count("--config") > 0)
    keys = apply_config_file(command, command.get_option("--config")->results().back());

  Call call{.command = which};
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_positional() || option == command.get_help_ptr()) continue;
    const std::string& flag = option->get_lnames().front();
    if (!persistence_of(flag))
      throw std::logic_error("--" + flag + " has no row in app/settings/flag_persistence.cpp");
    call.flags.insert(flag);
    if (option->count() > 0 || keys.contains(flag)) call.given[flag] = values_of(*option);
  }
  return call;
}

void check_values(CrawlSettings& settings) {
  check_patterns("--include", settings.frontier.rules.include);
  check_patterns("--exclude", settings.frontier.rules.exclude);
  for (std::string& type : settings.crawler.fetching.types) {
    type = ascii::lower(ascii::trim(type));
    if (type.find('/') == std::string::npos)
      refuse_flag("--types", type, "a media type, such as application/pdf or image/*");
  }
}

constexpr const char* budgets_title = "Budgets (what is left over stays queued for a later run)";
constexpr const char* traps_title = "Traps (0 lifts a limit)";

}  // namespace

// FlagGroup's code is here, since each source that includes CLI11 is slow to compile.
void FlagGroup::value(const std::string& flag, const char* type, const char* help,
                      const std::function<void(const std::string&)>& take) {
  command_.add_option_function<std::string>(flag, take, help)->type_name(type)->group(title_)->take_last();
}

void FlagGroup::text(const std::string& flag, const char* type, std::string& target, const char* help) {
  value(flag, type, help, [&target](const std::string& text) { target = text; });
}

CLI::Option* FlagGroup::list(const std::string& flag, const char* type, Texts& target, const char* help) {
  return command_.add_option(flag, target, help)->type_name(type)->group(title_)->allow_extra_args(false);
}

void FlagGroup::toggle(const std::string& flag, bool& target, bool when_given, const char* help) {
  const auto take = [&target, when_given](std::int64_t count) { target = (count > 0) == when_given; };
  command_.add_flag_function(flag, take, help)->group(title_);
}

void add_crawl_flags(CLI::App& command, CrawlSettings& settings) {
  command.add_option("URL", settings.urls, "Seeds: URLs or host names")->type_name("");
  FlagGroup flags(command, "Options");
  flags.list("--seeds", "FILE", settings.seed_lists, "A list or a spreadsheet of seeds; - is standard input");
  flags.text("--dir", "DIR", settings.dir, "The crawl's folder (named after the first seed's host)");
  add_config_flag(flags);
  add_keeping_flags(flags, settings);
  flags.toggle("--no-warc", settings.archive, false, "Keep no archive of the pages");
  flags.bytes("--warc-size", settings.archive_options.rotation_bytes, 1 << 10, 1ULL << 40,
              "Begin a new archive file at this size (1 GB)");
  add_log_flags(flags, settings);

  const FlagGroup scope(command, "What to fetch");
  add_scope_flags(scope, settings);
  add_download_flags(scope, settings);

  FlagGroup budgets(command, budgets_title);
  add_budget_flags(budgets, settings.frontier.budgets);
  budgets.time("--max-time", "DURATION", settings.max_time, 0s, Duration::max(),
               "Stop this run after so long, such as 2h");

  FlagGroup politeness(command, "Politeness");
  add_politeness_flags(politeness, settings.frontier.politeness);
  politeness.text("--user-agent", "TEXT", settings.crawler.fetching.user_agent,
                  "Say who you are (seine/" SEINE_VERSION "); robots.txt is read for that name too");

  add_access_flags({command, "Access"}, settings);

  FlagGroup watching(command, "Watching and steering");
  add_watching_flags(watching, settings);
  watching.toggle("--stay", settings.stay, true, "When nothing is left, wait for more seeds until Ctrl-C");

  add_filter_flags({command, "The filter"}, settings.frontier);
  add_trap_flags({command, traps_title}, settings.frontier.rules.traps);

  const FlagGroup resources(command, "Resources");
  add_resource_flags(resources, settings);
  add_disk_flag(resources, settings);

  add_cluster_flags({command, "One crawl on many machines"}, settings.cluster);
}

void finish_crawl_flags(CLI::App& command, CrawlSettings& settings) {
  settings.call = read_call(command, Command::crawl);
  check_values(settings);
  if (settings.listen) {
    finish_token(settings);
    require_token_off_loopback("--listen", *settings.listen, settings.token);
  } else if (settings.stay) {
    throw UsageError("--stay waits for seeds from the dashboard or the API, so it needs --listen");
  }
}

void add_serve_flags(CLI::App& command, CrawlSettings& settings) {
  FlagGroup flags(command, "Options");
  flags.text("--dir", "DIR", settings.dir, "The folder that keeps it all; the same one again carries on");
  add_watching_flags(flags, settings);
  add_config_flag(flags);
  add_keeping_flags(flags, settings);
  add_log_flags(flags, settings);
  add_disk_flag(flags, settings);

  add_scope_flags({command, "What to queue"}, settings);
  add_budget_flags({command, budgets_title}, settings.frontier.budgets);
  add_politeness_flags({command, "Politeness"}, settings.frontier.politeness);
  add_filter_flags({command, "The frontier's filter"}, settings.frontier);
  add_trap_flags({command, traps_title}, settings.frontier.rules.traps);
}

void finish_serve_flags(CLI::App& command, CrawlSettings& settings) {
  settings.call = read_call(command, Command::serve);
  check_values(settings);
  finish_token(settings);
  if (settings.listen) require_token_off_loopback("--listen", *settings.listen, settings.token);
}

void apply_flags(const FlagValues& flags, const std::function<void(CLI::App&)>& add) {
  CLI::App command;
  add(command);
  for (const auto& [flag, values] : flags) {
    CLI::Option* option = command.get_option_no_throw("--" + flag);
    if (option == nullptr) continue;
    option->add_result(values);
    option->run_callback();
  }
}

void apply_flags(const FlagValues& flags, CrawlSettings& settings) {
  const auto add = settings.call.command == Command::serve ? add_serve_flags : add_crawl_flags;
  apply_flags(flags, [&](CLI::App& command) { add(command, settings); });
  check_values(settings);
  PolitenessOptions& politeness = settings.frontier.politeness;
  if (!flags.contains("per-ip") && !settings.call.given.contains("per-ip"))
    politeness.per_address = std::max(politeness.per_address, politeness.per_host);
  derive_robots_token(settings);
}

void require_token_off_loopback(const std::string& flag, const ListenAddress& address,
                                const std::string& token) {
  if (!token.empty() || address.is_loopback()) return;
  throw UsageError(flag + ": other machines can reach " + address.authority() +
                   ", so it needs a token. Set SEINE_TOKEN or --token, or give the port alone.");
}

}  // namespace seine
