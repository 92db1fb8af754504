#include "app/crawl/flags.hpp"

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <functional>

#include "app/crawl/config_file.hpp"
#include "app/exit.hpp"
#include "app/quantities.hpp"
#include "frontier/admission/patterns.hpp"
#include "frontier/ascii.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;
using Texts = std::vector<std::string>;

constexpr std::uint64_t any_count = 1'000'000'000'000'000;
constexpr std::uint64_t any_small_count = 1'000'000'000;
constexpr std::size_t longest_token = 1024;

[[noreturn]] void refuse(const std::string& flag, const std::string& text, const std::string& wanted) {
  throw WrongCall(flag + ": \"" + printable(text) + "\" is not " + wanted);
}

// One group of flags in the help.
class Group {
 public:
  Group(CLI::App& command, std::string title) : command_(command), title_(std::move(title)) {}

  void value(const std::string& flag, const char* type, const char* help,
             const std::function<void(const std::string&)>& take) {
    command_.add_option_function<std::string>(flag, take, help)->type_name(type)->group(title_)->take_last();
  }
  void text(const std::string& flag, const char* type, std::string& target, const char* help) {
    value(flag, type, help, [&target](const std::string& text) { target = text; });
  }
  // May be given many times.
  CLI::Option* list(const std::string& flag, const char* type, Texts& target, const char* help) {
    return command_.add_option(flag, target, help)->type_name(type)->group(title_)->allow_extra_args(false);
  }
  void toggle(const std::string& flag, bool& target, bool when_given, const char* help) {
    const auto take = [&target, when_given](std::int64_t count) { target = (count > 0) == when_given; };
    command_.add_flag_function(flag, take, help)->group(title_);
  }
  template <class Target>
  void count(const std::string& flag, Target& target, std::uint64_t least, std::uint64_t most,
             const char* help) {
    value(flag, "N", help, [=, &target](const std::string& text) {
      const std::uint64_t number = parse_count(flag, text);
      if (number < least || number > most)
        refuse(flag, text, "from " + show_count(least) + " to " + show_count(most));
      target = number;
    });
  }
  template <class Target>
  void bytes(const std::string& flag, Target& target, std::uint64_t least, std::uint64_t most,
             const char* help) {
    value(flag, "SIZE", help, [=, &target](const std::string& text) {
      const std::uint64_t size = parse_bytes(flag, text);
      if (size < least || size > most)
        refuse(flag, text, "from " + show_bytes(least) + " to " + show_bytes(most));
      target = size;
    });
  }
  template <class Target>
  void time(const std::string& flag, const char* type, Target& target, Duration least, Duration most,
            const char* help) {
    value(flag, type, help, [=, &target](const std::string& text) {
      const Duration time = parse_duration(flag, text);
      if (time < least || time > most)
        refuse(flag, text, "from " + show_duration(least) + " to " + show_duration(most));
      target = time;
    });
  }

 private:
  CLI::App& command_;
  std::string title_;
};

ScopeKind parse_scope(const std::string& text) {
  for (std::size_t i = 0; i < scope_names.size(); ++i) {
    if (ascii::same(text, scope_names[i])) return static_cast<ScopeKind>(i);
  }
  refuse("--scope", text, "host, domain, prefix or any");
}

void add_scope_flags(Group flags, CrawlSettings& settings) {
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
            "Remove a query parameter from URLs; utm_* takes a prefix")
      ->delimiter(',');
  flags.count("--max-depth", rules.max_depth, 0, any_small_count, "Follow at most so many links from a seed");
  flags.toggle("--assets", settings.crawler.reading.assets, true,
               "Also fetch images, scripts, media and style sheets");
  flags
      .list("--types", "TYPE", settings.crawler.fetching.types,
            "Download only HTML and these, such as application/pdf,image/*")
      ->delimiter(',');
  flags.time("--recrawl-after", "DURATION", settings.recrawl_after, 0s, Duration::max(),
             "Revisit the pages fetched longer ago than this, such as 7d");
}

void add_budget_flags(Group flags, CrawlSettings& settings) {
  Budgets& budgets = settings.frontier.budgets;
  flags.count("--max-pages", budgets.pages, 1, any_count, "Stop when so many URLs have been fetched");
  flags.count("--max-host-pages", budgets.sites.per_host, 1, any_count, "Take at most so many from one host");
  flags.count("--max-domain-pages", budgets.sites.per_domain, 1, any_count,
              "Take at most so many from one registered domain");
  flags.bytes("--max-bytes", budgets.bytes, 1, 1ULL << 60,
              "Stop when the bodies add up to this, such as 10G");
  flags.time("--max-time", "DURATION", settings.max_time, 0s, Duration::max(),
             "Stop this run after so long, such as 2h");
}

void add_politeness_flags(Group flags, CrawlSettings& settings) {
  PolitenessOptions& politeness = settings.frontier.politeness;
  flags.time("--delay", "SECONDS", politeness.delay, 0s, 24h, "Least pause between requests to one host (1)");
  flags.time("--max-crawl-delay", "SECONDS", politeness.max_crawl_delay, 0s, 24h,
             "Longest Crawl-delay that is obeyed in full (60)");
  flags.count("--per-host", politeness.per_host, 1, 1000, "Requests at a time to one host (1)");
  flags.count("--per-ip", politeness.per_address, 1, 100'000,
              "Requests at a time to one address (4, or --per-host if more)");
  flags.count("--retries", politeness.retries, 0, 100, "Further tries after a failure (3)");
  flags.time("--retry-wait", "SECONDS", politeness.retry_wait, 0s, 1h,
             "First back-off; it doubles with each failure (5)");
  flags.text("--user-agent", "TEXT", settings.crawler.fetching.user_agent,
             "Say who you are (seine/" SEINE_VERSION "); robots.txt is read as seine");
}

void add_access_flags(Group flags, CrawlSettings& settings) {
  AccessSettings& access = settings.access;
  FetchOptions& fetching = settings.crawler.fetching;
  flags.list("--header", "'NAME: VALUE'", access.headers,
             "Send this too; a credential goes only to --auth-host");
  flags.text("--user", "NAME:PASSWORD", access.user, "Basic authentication, only for --auth-host");
  flags.text("--auth-host", "HOST", access.auth_host, "The host that credentials are for (the first seed's)");
  flags.text("--cookies", "FILE", access.cookie_file, "Start with these cookies, in Netscape's format");
  flags.toggle("--no-cookies", fetching.cookies, false, "Keep and send no cookies");
  flags.value("--proxy", "URL", "Go through this; '' for none (http_proxy, https_proxy, all_proxy)",
              [&](const std::string& text) { access.proxy = text; });
  flags.text("--ca-file", "FILE", fetching.ca_file, "Trust these certificates, in place of the system's");
  flags.list("--resolve", "HOST:PORT:ADDRESS", access.resolve, "Use this address, and ask no DNS");
  flags.text("--dns-servers", "ADDRESS[:PORT],...", fetching.dns_servers,
             "Ask these, in place of the system's");
  flags.toggle("--allow-private", fetching.allow_private, true,
               "Let links lead to loopback and private addresses");
}

void add_filter_flags(Group flags, FrontierOptions& frontier) {
  flags.count("--capacity", frontier.filter.capacity, 1, any_count,
              "URLs that the first layer is sized for (1M)");
  flags.value("--error-rate", "RATE", "Most of the new URLs that may be taken for repeats (1e-6)",
              [&](const std::string& text) {
                frontier.filter.error_rate = parse_share("--error-rate", text);
                if (frontier.filter.error_rate <= 0 || frontier.filter.error_rate >= 1)
                  refuse("--error-rate", text, "between 0 and 1");
              });
  flags.bytes("--filter-memory", frontier.filter.memory_limit, 1 << 10, 1ULL << 60,
              "Stop growing here, and check every repeat in the store");
  flags.value("--audit", "SHARE", "Share of the repeats checked in the store; 1 loses no URL (1/64)",
              [&](const std::string& text) {
                frontier.audit_share = parse_share("--audit", text);
                if (frontier.audit_share > 1) refuse("--audit", text, "from 0 to 1");
              });
}

void add_trap_flags(Group flags, TrapLimits& traps) {
  flags.count("--max-repeats", traps.repeats, 0, any_small_count,
              "Times that one path segment or parameter may occur (4)");
  flags.count("--max-growth", traps.growth, 0, any_small_count,
              "Links in a row that only lengthen a URL (24)");
  flags.count("--max-years-ahead", traps.years_ahead, 0, 10'000, "How far a calendar is followed (2)");
  flags.count("--max-run", traps.run, 0, any_small_count, "Links in a row that change only numbers (100k)");
  flags.count("--max-subdomains", traps.subdomains, 0, any_small_count,
              "Hosts of one domain that links may add (1000)");
  flags.count("--max-redirects", traps.redirects, 0, 1000, "Redirects in a row (20)");
}

void add_resource_flags(Group flags, CrawlSettings& settings) {
  CrawlerOptions& crawler = settings.crawler;
  flags.count("--connections", crawler.connections, 1, 100'000, "Requests at a time, in all (256)");
  flags.count("--threads", crawler.threads, 1, 256, "Threads that read pages (one a core, up to 16)");
  flags.time("--timeout", "SECONDS", crawler.fetching.timeout, 100ms, 24h,
             "Longest time for one transfer (120)");
  flags.bytes("--max-body", crawler.fetching.max_body, 1, 1 << 30,
              "Cut a body here, as sent and as decoded (32M)");
  flags.bytes("--disk-reserve", settings.disk_reserve, 0, 1ULL << 60,
              "Pause while less is free (256M, or a tenth of a smaller disk)");
}

LogFormat parse_log_format(const std::string& text) {
  if (ascii::same(text, "text")) return LogFormat::text;
  if (ascii::same(text, "json")) return LogFormat::json;
  refuse("--log-format", text, "text or json");
}

void add_watching_flags(Group flags, CrawlSettings& settings) {
  flags.value("--listen", "[ADDRESS:]PORT",
              "Serve the dashboard, the API and /metrics; a bare port is on loopback",
              [&](const std::string& text) { settings.listen = parse_listen_address("--listen", text); });
  flags.text("--token", "TEXT", settings.token, "What clients must send; needed off loopback (SEINE_TOKEN)");
  flags.toggle("--stay", settings.stay, true, "When nothing is left, wait for more seeds until Ctrl-C");
  flags.value("--log-format", "FORMAT", "text (default), or json: one object a line",
              [&](const std::string& text) { settings.log_format = parse_log_format(text); });
}

// No message here repeats the token.
void finish_watching_flags(CrawlSettings& settings) {
  if (!settings.listen) {
    if (settings.stay)
      throw WrongCall("--stay waits for seeds from the dashboard or the API, so it needs --listen");
    return;
  }
  const char* inherited = std::getenv("SEINE_TOKEN");
  if (settings.token.empty() && inherited != nullptr) settings.token = inherited;
  // A token that was read from a file often ends in a line break.
  settings.token = std::string(ascii::trim(settings.token));
  const auto fits_a_header = [](char c) { return c > ' ' && c <= '~'; };
  if (settings.token.size() > longest_token || !std::ranges::all_of(settings.token, fits_a_header))
    throw WrongCall("--token: a token is up to 1,024 ASCII letters, digits and marks, with no space");
  if (settings.token.empty() && !settings.listen->is_loopback()) {
    throw WrongCall("--listen: other machines can reach " + settings.listen->authority() +
                    ", so it needs a token. Set SEINE_TOKEN or --token, or give the port alone.");
  }
}

void check_patterns(const std::string& flag, const Texts& patterns) {
  try {
    const Patterns compiled(patterns);
  } catch (const std::invalid_argument& error) {
    throw WrongCall(flag + ": " + printable(error.what()));
  }
}

}  // namespace

void add_crawl_flags(CLI::App& command, CrawlSettings& settings) {
  command.add_option("URL", settings.urls, "Seeds: URLs or host names")->type_name("");
  Group flags(command, "Options");
  flags.list("--seeds", "FILE", settings.seed_lists, "A list or a spreadsheet of seeds; - is standard input");
  flags.text("--dir", "DIR", settings.dir, "The crawl's folder (named after the first seed's host)");
  flags.value("--config", "FILE", "Take further flags from a TOML file: delay = 2",
              [](const std::string&) {});
  flags.toggle("--no-warc", settings.archive, false, "Keep no archive of the pages");
  flags.bytes("--warc-size", settings.archive_options.rotation_bytes, 1 << 10, 1ULL << 40,
              "Begin a new archive file at this size (1 GB)");
  flags.toggle("--log-skips", settings.log_skips, true,
               "Write the skipped links to skips.jsonl, but no repeats");
  flags.toggle("--log-repeats", settings.log_repeats, true,
               "The same, with the repeats: about nine links in ten");
  flags.toggle("--quiet", settings.quiet, true, "Show warnings only");

  add_scope_flags({command, "What to fetch"}, settings);
  add_budget_flags({command, "Budgets (what is left over stays queued for a later run)"}, settings);
  add_politeness_flags({command, "Politeness"}, settings);
  add_access_flags({command, "Access"}, settings);
  add_watching_flags({command, "Watching and steering"}, settings);
  add_filter_flags({command, "The filter"}, settings.frontier);
  add_trap_flags({command, "Traps (0 lifts a limit)"}, settings.frontier.rules.traps);
  add_resource_flags({command, "Resources"}, settings);
}

void finish_crawl_flags(CLI::App& command, CrawlSettings& settings) {
  if (command.count("--config") > 0)
    apply_config_file(command, command.get_option("--config")->results().back());

  PolitenessOptions& politeness = settings.frontier.politeness;
  if (command.count("--per-ip") == 0)
    politeness.per_address = std::max(politeness.per_address, politeness.per_host);
  finish_watching_flags(settings);
  check_patterns("--include", settings.frontier.rules.include);
  check_patterns("--exclude", settings.frontier.rules.exclude);
  for (std::string& type : settings.crawler.fetching.types) {
    type = ascii::lower(ascii::trim(type));
    if (type.find('/') == std::string::npos)
      refuse("--types", type, "a media type, such as application/pdf or image/*");
  }
}

}  // namespace seine
