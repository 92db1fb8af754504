#include <algorithm>

#include "app/settings/flags.hpp"
#include "base/ascii.hpp"
#include "base/ip_address.hpp"
#include "base/parse_number.hpp"
#include "base/quantities.hpp"
#include "crawler/seeds/seed_text.hpp"
#include "crawler/warc/stored_page.hpp"
#include "frontier/admission/patterns.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;
using Text = const std::string&;

// Sets `target` to `parse(flag, text)`.
FlagParser parsed(const char* type, auto& target, auto parse) {
  return {Arity::one, type, [&target, parse](Text flag, const Texts& values) {
            if (!values.empty()) target = parse(flag, values.back());
          }};
}

// The same for each of a list's values.
FlagParser parsed_list(const char* type, Texts& target, Arity arity, std::string (*parse)(Text, Text)) {
  return {arity, type, [&target, parse](Text flag, const Texts& values) {
            target.clear();
            for (Text text : values) target.push_back(parse(flag, text));
          }};
}

std::string as_typed(Text, Text text) { return text; }

FlagParser any_text(const char* type, auto& target) { return parsed(type, target, as_typed); }

FlagParser list(const char* type, Texts& target, Arity arity = Arity::many) {
  return parsed_list(type, target, arity, as_typed);
}

FlagParser sets(bool& target, bool when_on = true) {
  return {Arity::none, "", [=, &target](Text, const Texts& values) { target = values.empty() != when_on; }};
}

template <class Value>
auto in_range(Value least, Value most, auto parse, auto show) {
  return [=](Text flag, Text text) {
    const Value value = parse(flag, text);
    if (value < least || value > most) refuse_flag(flag, text, "from " + show(least) + " to " + show(most));
    return value;
  };
}

FlagParser number(auto& target, std::uint64_t least, std::uint64_t most = 1'000'000'000'000'000) {
  return parsed("N", target, in_range(least, most, parse_count, show_count));
}

FlagParser byte_size(auto& target, std::uint64_t least, std::uint64_t most = 1ULL << 60) {
  return parsed("SIZE", target, in_range(least, most, parse_bytes, show_bytes));
}

FlagParser seconds(auto& target, Duration least, Duration most, const char* type = "SECONDS") {
  return parsed(type, target, in_range(least, most, parse_duration, show_duration));
}

// The value that has `name` among `names`, which are in the enum's order. Nothing if none has.
template <class Enum>
std::optional<Enum> find_named(const auto& names, std::string_view name) {
  const auto* const found = std::ranges::find(names, ascii::lower(name));
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

ScopeKind parse_scope(Text flag, Text text) {
  if (const auto scope = find_named<ScopeKind>(scope_names, text)) return *scope;
  refuse_flag(flag, text, "host, domain, prefix or any");
}

LogFormat parse_log_format(Text flag, Text text) {
  if (!ascii::same(text, "text") && !ascii::same(text, "json")) refuse_flag(flag, text, "text or json");
  return ascii::same(text, "json") ? LogFormat::json : LogFormat::text;
}

CheckFormat parse_check_format(Text flag, Text text) {
  constexpr std::array<std::string_view, 4> names = {"text", "csv", "json", "junit"};
  if (const auto format = find_named<CheckFormat>(names, text)) return *format;
  refuse_flag(flag, text, "text, csv, json or junit");
}

RenderMode parse_render_mode(Text flag, Text text) {
  if (const auto mode = find_named<RenderMode>(render_mode_names, ascii::trim(text))) return *mode;
  refuse_flag(flag, text, "auto, always or never");
}

double parse_error_rate(Text flag, Text text) {
  const double rate = parse_share(flag, text);
  if (rate <= 0 || rate >= 1) refuse_flag(flag, text, "between 0 and 1");
  return rate;
}

double parse_audit_share(Text flag, Text text) {
  const double share = parse_share(flag, text);
  if (share > 1) refuse_flag(flag, text, "from 0 to 1");
  return share;
}

std::string parse_media_type(Text flag, Text text) {
  if (text.find('/') == std::string::npos)
    refuse_flag(flag, text, "a media type, such as application/pdf or image/*");
  return ascii::lower(ascii::trim(text));
}

FlagParser patterns(Texts& target) {
  return {Arity::many, "REGEX", [&target](Text flag, const Texts& values) {
            try {
              const Patterns compiled(target = values);
            } catch (const std::invalid_argument& error) {
              throw UsageError(flag + ": " + printable(error.what()));
            }
          }};
}

// Calls `add(name, value)` for each NAME=VALUE. A name may have an equals sign of its own.
FlagParser pairs(const char* type, auto& target, auto add) {
  return {Arity::many, type, [=, &target](Text flag, const Texts& values) {
            target.clear();
            for (Text text : values) {
              const std::size_t sign = text.rfind('=');
              if (sign == std::string::npos || sign == 0)
                refuse_flag(flag, text, std::string("of the form ") + type);
              add(flag, text.substr(0, sign), std::string(ascii::trim(text.substr(sign + 1))));
            }
          }};
}

FlagParser host_delays(PolitenessOptions& options) {
  return pairs("HOST=SECONDS", options.host_delays, [&options](Text flag, Text host, Text delay) {
    const auto url = seed_url(host);
    if (!url || UrlView(*url).target() != "/" || host.find('*') != std::string::npos)
      refuse_flag(flag, host, "one host's name, such as www.example.org");
    options.host_delays[std::string(UrlView(*url).authority())] =
        in_range<Duration>(0s, 24h, parse_duration, show_duration)(flag, delay);
  });
}

FlagParser weights(OrderOptions& order) {
  return pairs("REGEX=N", order.weights, [&order](Text flag, Text pattern, Text number) {
    Texts checked;
    patterns(checked).set(flag, {pattern});
    const auto weight = parse_number<int>(number.substr(number.starts_with('+') ? 1 : 0));
    if (!weight || *weight < -PatternWeight::highest || *weight > PatternWeight::highest)
      refuse_flag(flag, number, "a whole number from -50 to 50");
    order.weights.push_back({pattern, *weight});
  });
}

bool parse_order(Text flag, Text text) {
  if (!ascii::same(text, "breadth") && !ascii::same(text, "importance"))
    refuse_flag(flag, text, "breadth or importance");
  return ascii::same(text, "importance");
}

std::string parse_network(Text flag, Text text) {
  const std::string_view network = ascii::trim(text);
  const auto first = IpAddress::parse(network.substr(0, network.find('/')));
  if (!first || !first->is_in(network))
    refuse_flag(flag, text, "an address or a network, such as 10.1.0.0/16");
  return std::string(network);
}

RedisAddress parse_redis_address(Text flag, Text text) try {
  return RedisAddress::parse(ascii::trim(text));
} catch (const std::invalid_argument& error) {
  throw UsageError(flag + ": " + error.what());
}

std::string parse_crawl_name(Text flag, Text text) {
  const auto allowed = [](char c) {
    return ascii::is_letter(c) || ascii::is_digit(c) || c == '-' || c == '_' || c == '.';
  };
  if (text.empty() || text.size() > 64 || !std::ranges::all_of(text, allowed) || text[0] == '.')
    refuse_flag(flag, text, "a valid name. Use up to 64 ASCII letters, digits, - _ or . (not as the first)");
  return text;
}

std::chrono::milliseconds parse_idle_time(Text flag, Text text) {
  const auto idle = std::chrono::ceil<std::chrono::milliseconds>(parse_duration(flag, text));
  if (idle.count() == 0) refuse_flag(flag, text, "more than 0, such as 30d");
  return idle;
}

// The commands that have a flag, as bits.
namespace in {
constexpr unsigned crawl = 1, demo = 2, serve = 4, check = 8, fetchers = crawl | demo,
                   all = crawl | demo | serve;
}

std::vector<Flag> flag_table(CrawlSettings& s, unsigned commands) {
  using namespace in;
  using enum Persistence;
  RuleOptions& rules = s.frontier.rules;
  Budgets& budgets = s.frontier.budgets;
  PolitenessOptions& politeness = s.frontier.politeness;
  FetchOptions& fetching = s.crawler.fetching;
  constexpr std::uint64_t billion = 1'000'000'000;

  std::vector<Flag> flags;
  const auto add = [&](const char* group, std::initializer_list<Flag> rows) {
    for (const Flag& flag : rows) {
      if ((flag.commands & commands) != 0) flags.emplace_back(flag).group = group;
    }
  };

  // clang-format off
  add("Options", {
    {"urls", crawl | check, list("", s.urls), "URLs or host names to start from (the seeds)", one_run},
    {"seeds", crawl, list("FILE", s.seed_lists),
     "Read seeds from a text or CSV file. Use - for standard input", one_run},
    {"dir", all, any_text("DIR", s.dir),
     "Directory for the crawl's data. Run again with the same directory to resume", one_run},
    {"config", all | check, any_text("FILE", s.config_file), "Read more flags from a TOML file", one_run},
    {"unset", crawl | serve, list("FLAG", s.unset, Arity::comma_separated),
     "Remove a setting that an earlier run saved, such as 'exclude', or 'all'", one_run},
    {"resume", crawl | serve, sets(s.resume), "Unpause a crawl that was left paused", one_run},
  });
  add("The check", {
    {"format", check, parsed("FORMAT", s.check.format, parse_check_format),
     "Output format: text (default), csv, json or junit", one_run},
    {"base", check, any_text("URL", s.check.base), "The URL at which the directory will be published", one_run},
    {"offline", check, sets(s.check.offline), "Do not check links to other hosts", one_run},
    {"no-fragments", check, sets(s.check.fragments, false), "Do not look for the anchors that links name", one_run},
  });
  add("What to crawl", {
    {"scope", all | check, parsed("KIND", rules.scope, parse_scope),
     "Which links to follow:\nhost: those on a seed's host, with or without www (default)\n"
     "domain: those in a seed's domain, including subdomains\nprefix: those below a seed's path\n"
     "any: all links"},
    {"include", all, patterns(rules.include), "Follow only links that match one of these patterns"},
    {"exclude", all | check, patterns(rules.exclude), "Skip URLs that match one of these patterns"},
    {"blocklist", all, list("FILE", s.blocklists),
     "Never fetch the URLs, hosts or domains in this list or hosts file", files},
    {"strip-param", all | check, list("NAME", rules.strip_parameters, Arity::comma_separated),
     "Remove this query parameter from URLs. 'utm_*' matches a prefix"},
    {"keep-session-ids", all, sets(rules.keep_session_ids),
     "Do not remove session IDs, such as jsessionid, from links"},
    {"max-depth", all | check, number(rules.max_depth, 0, billion), "Go at most N links away from a seed"},
    {"assets", fetchers, sets(s.crawler.reading.assets),
     "Also fetch images, scripts, media and style sheets"},
    {"types", fetchers, parsed_list("TYPE", fetching.types, Arity::comma_separated, parse_media_type),
     "Download only HTML and these media types, such as application/pdf,image/*"},
    {"recrawl-after", fetchers, parsed("DURATION", s.recrawl_after, parse_duration),
     "Fetch pages again if they are older than this, such as 7d", one_run},
    {"order", all, parsed("KIND", s.frontier.order.by_importance, parse_order),
     "Which of a host's URLs come first:\nbreadth: the nearest to a seed (default)\n"
     "importance: those that the links so far favour"},
    {"weight", all, weights(s.frontier.order),
     "Fetch URLs that match sooner, with N up to 50, or later, with N down to -50"},
  });
  // A directory's settings name no program, since it may have come from anyone.
  add("Pages that need a browser", {
    {"render", crawl | check, parsed("WHEN", s.render.mode, parse_render_mode),
     "Run pages' scripts in Chromium:\nnever: find links in the HTML alone (default)\n"
     "auto: where that adds links or text\nalways: for every page"},
    {"screenshots", crawl, sets(s.render.screenshots), "With --render, keep a picture of every page"},
    {"browser", crawl | check, any_text("PROGRAM", s.render.browser),
     "The Chromium to use (default: the one on the PATH)", one_run},
    {"tabs", crawl | check, number(s.render.tabs, 1, 256),
     "Number of pages to render at a time (default: two per thread)"},
    {"render-timeout", crawl | check, seconds(s.render.timeout, 1s, 1h),
     "Maximum time for one page in the browser (default: 30)"},
    {"render-memory", crawl | check, byte_size(s.render.memory, 256 << 20, 1ULL << 40),
     "Maximum memory for one tab (default: 1G)"},
    {"max-scrolls", crawl | check, number(s.render.max_scrolls, 0, 10'000),
     "Scroll a page down by at most N screens (default: 50)"},
  });
  add("Crawling without end", {
    {"continuous", fetchers, sets(s.continuous), "Keep revisiting every URL, more often if it changes"},
    {"min-revisit", fetchers, seconds(s.min_revisit, 1s, 3650 * 24h, "DURATION"),
     "Shortest time between two visits of a URL (default: 1h)"},
    {"max-revisit", fetchers, seconds(s.max_revisit, 1s, 3650 * 24h, "DURATION"),
     "Longest time between two visits of a URL (default: 30d)"},
  });
  // A limit for the whole crawl is not saved: once reached, it would end every later run at once.
  add(commands == check ? "Limits" : "Limits (the remaining URLs stay queued for a later run)", {
    {"max-pages", all, number(budgets.pages, 1), "Stop after fetching N URLs in total", one_run},
    {"max-host-pages", all, number(budgets.sites.per_host, 1), "Fetch at most N URLs from each host"},
    {"max-domain-pages", all, number(budgets.sites.per_domain, 1), "Fetch at most N URLs from each domain"},
    {"max-bytes", all, byte_size(budgets.bytes, 1), "Stop after downloading this much, such as 10G", one_run},
    {"max-time", fetchers | check, parsed("DURATION", s.max_time, parse_duration),
     "Stop this run after this much time, such as 2h", one_run},
  });
  add("Politeness", {
    {"delay", all | check, seconds(politeness.delay, 0s, 24h),
     "Minimum time between requests to a host (default: 1)"},
    {"host-delay", all | check, host_delays(politeness), "Use another delay for this host"},
    {"max-crawl-delay", all, seconds(politeness.max_crawl_delay, 0s, 24h),
     "Obey a Crawl-delay in robots.txt up to this long (default: 60)"},
    {"per-host", all | check, number(politeness.per_host, 1, 1000),
     "Maximum concurrent requests per host (default: 1)"},
    {"per-ip", all, number(politeness.per_address, 1, 100'000),
     "Maximum concurrent requests per IP address (default: 4, or --per-host if higher)"},
    {"retries", all | check, number(politeness.retries, 0, 100), "Retry a failed request up to N times (default: 3)"},
    {"retry-wait", all | check, seconds(politeness.retry_wait, 0s, 1h),
     "Time before the first retry. It doubles after each failure (default: 5)"},
    {"user-agent", fetchers | check, any_text("TEXT", fetching.user_agent),
     "User-Agent to send, and to match in robots.txt (default: seine/" SEINE_VERSION ")"},
  });
  add("Authentication and network", {
    {"header", fetchers | check, list("'NAME: VALUE'", s.access.headers),
     "Send this header to the seeds' hosts. Credentials go only to --auth-host", headers},
    {"user", fetchers | check, any_text("NAME:PASSWORD", s.access.user),
     "Log in to --auth-host with HTTP basic authentication", secret},
    {"auth-host", fetchers | check, any_text("HOST", s.access.auth_host),
     "The only host that receives credentials (default: the first seed's host)", host},
    {"cookies", fetchers | check, any_text("FILE", s.access.cookie_file),
     "Load cookies from a Netscape cookie file", files},
    {"no-cookies", fetchers, sets(fetching.cookies, false), "Do not store or send cookies"},
    {"proxy", fetchers | check, any_text("URL", s.access.proxy),
     "Use this proxy, or '' for none (default: $http_proxy, $https_proxy, $all_proxy)", proxy},
    {"ca-file", fetchers | check, any_text("FILE", fetching.ca_file),
     "Trust the CA certificates in this file instead of the system's", files},
    {"resolve", fetchers | check, list("HOST:PORT:ADDRESS", s.access.resolve),
     "Connect to this address for the host and port, without a DNS lookup"},
    {"dns-servers", fetchers | check, any_text("ADDRESS[:PORT],...", fetching.dns_servers),
     "Use these DNS servers instead of the system's"},
    {"allow-private", fetchers | check, sets(fetching.allow_private),
     "Follow links to loopback and private addresses"},
  });
  add("Output", {
    {"no-warc", fetchers, sets(s.archive, false), "Do not save the pages in a WARC archive"},
    {"warc-size", fetchers, byte_size(s.archive_options.rotation_bytes, 1 << 10, 1ULL << 40),
     "Start a new WARC file at this size (default: 1 GB)"},
    {"log-skips", all, sets(s.log_skips), "Write skipped links, except duplicates, to skips.jsonl"},
    {"log-repeats", all, sets(s.log_repeats),
     "Like --log-skips, but also write duplicates (usually most links)"},
    {"log-format", all, parsed("FORMAT", s.log_format, parse_log_format),
     "Print messages as 'text' (default) or as 'json', one object per line", one_run},
    {"quiet", all | check, sets(s.quiet), "Print only warnings and errors", one_run},
  });
  // An address is not saved, so no port is opened that the command does not name.
  add("Dashboard and API", {
    {"listen", all, parsed("[ADDRESS:]PORT", s.listen, parse_listen_address),
     "Serve the dashboard, the API and /metrics (default address: loopback)", one_run},
    {"token", all, any_text("TEXT", s.token),
     "Secret that clients must send. Needed unless on loopback (default: $SEINE_TOKEN)", secret},
    {"tls-cert", all, any_text("FILE", s.tls_certificate),
     "Use TLS on every port, with this certificate chain in PEM format", files},
    {"tls-key", all, any_text("FILE", s.tls_key),
     "The certificate's private key (default: in the same file)", files},
    {"stay", fetchers, sets(s.stay), "When the crawl is done, wait for more seeds until Ctrl-C", one_run},
  });
  add("Duplicate filter", {
    {"capacity", all, number(s.frontier.filter.capacity, 1),
     "Expected number of URLs. The filter grows past it as needed (default: 1M)"},
    {"error-rate", all, parsed("RATE", s.frontier.filter.error_rate, parse_error_rate),
     "Maximum chance of mistaking a new URL for a duplicate (default: 1e-6)"},
    {"filter-memory", all, byte_size(s.frontier.filter.memory_limit, 1 << 10),
     "Memory limit for the filter. Once it is full, duplicates are verified on disk"},
    {"audit", all, parsed("SHARE", s.frontier.audit_share, parse_audit_share),
     "Share of duplicates to verify on disk. With 1, no URL is lost (default: 1/64)"},
  });
  add("Crawler traps (0 means no limit)", {
    {"max-fruitless", all | check, number(rules.traps.fruitless, 0, billion),
     "Stop following similar links after N pages with nothing new (default: 100)"},
    {"max-subdomains", all, number(rules.traps.subdomains, 0, billion),
     "Follow links to at most N hosts in each domain (default: 1000)"},
    {"max-redirects", all, number(rules.traps.redirects, 0, 1000),
     "Follow at most N redirects in a row (default: 20)"},
  });
  add("Resources", {
    {"connections", fetchers, number(s.crawler.connections, 1, 100'000),
     "Maximum concurrent requests in total (default: 256, and more while that is faster)"},
    {"threads", fetchers, number(s.crawler.threads, 1, 256),
     "Number of threads that parse pages (default: one per core, up to 16)"},
    {"timeout", fetchers | check, seconds(fetching.timeout, 100ms, 24h),
     "Maximum time for one request (default: 120)"},
    {"max-body", fetchers | check, byte_size(fetching.max_body, 1, highest_max_body),
     "Truncate a response at this size, before and after decompression (default: 32M)"},
    {"disk-reserve", all, byte_size(s.disk_reserve, 0),
     "Pause when less disk space is free (default: 256M, or 10% of a small disk)"},
  });
  add("Crawling on several machines", {
    {"cluster", crawl | serve, parsed("redis://HOST:PORT", s.cluster.redis, parse_redis_address),
     "Share the crawl through this Redis server (password: $SEINE_CLUSTER_PASSWORD)", redis},
    {"name", crawl | serve, parsed("NAME", s.cluster.name, parse_crawl_name),
     "Name of the crawl, the same on every node"},
    {"partitions", crawl | serve, number(s.cluster.partitions, 1, 1024),
     "Number of partitions to divide among the nodes. Cannot change later (default: 64)"},
    {"node-timeout", crawl | serve, seconds(s.cluster.lease, 2s, 10min),
     "Other nodes take over if this one is unresponsive for this long (default: 10)"},
  });
  add("URLFrontier's interface over gRPC", {
    {"grpc-listen", serve, parsed("[ADDRESS:]PORT", s.grpc.listen, parse_listen_address),
     "Serve StormCrawler and other URLFrontier clients (default address: loopback)", one_run},
    {"grpc-allow", serve, parsed_list("NETWORK", s.grpc.allowed, Arity::comma_separated, parse_network),
     "gRPC clients in this network, such as 10.1.0.0/16, need no token", one_run},
    {"grpc-crawls", serve, number(s.grpc.crawls, 1, 10'000), "Maximum number of crawl IDs (default: 256)"},
  });
  add("Filters over the Redis protocol", {
    {"redis-listen", serve, parsed("[ADDRESS:]PORT", s.redis.listen, parse_listen_address),
     "Serve the BF.* and CF.* commands (default address: loopback)", one_run},
    {"redis-memory", serve, byte_size(s.redis.store.memory, 4 << 10),
     "Memory limit for all filters (default: 4G)"},
    {"redis-filters", serve, number(s.redis.store.filters, 1, 1'000'000),
     "Maximum number of filters (default: 10000)"},
    {"redis-connections", serve, number(s.redis.limits.connections, 1, 100'000),
     "Maximum number of connected clients (default: 1000)"},
    {"redis-idle", serve, parsed("TIME", s.redis.limits.idle, parse_idle_time),
     "Close connections that are idle for this long (default: 1h)"},
  });
  // clang-format on
  return flags;
}

unsigned command_of(const CrawlSettings& settings) {
  if (settings.command == Command::serve) return in::serve;
  if (settings.is_check) return in::check;
  return settings.is_demo ? in::demo : in::crawl;
}

std::optional<Persistence> look_up(std::string_view name, unsigned commands) {
  static CrawlSettings never_set;
  static const std::vector<Flag> flags = flag_table(never_set, in::all | in::check);
  const auto found = std::ranges::find(flags, name, &Flag::name);
  if (found == flags.end() || (found->commands & commands) == 0) return {};
  return found->persistence;
}

}  // namespace

std::vector<Flag> flags_of(CrawlSettings& settings) { return flag_table(settings, command_of(settings)); }

bool has_flag(const CrawlSettings& settings, std::string_view name) {
  return look_up(name, command_of(settings)).has_value();
}

std::optional<Persistence> persistence_of(std::string_view name) { return look_up(name, in::all); }

}  // namespace seine
