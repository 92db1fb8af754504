#include "app/settings/flags.hpp"

#include <algorithm>
#include <cstdlib>

#include "app/settings/config_file.hpp"
#include "base/ascii.hpp"

namespace seine {
namespace {

Texts split_at_commas(const Texts& values) {
  Texts parts;
  for (std::string_view rest : values) {
    if (rest.empty()) parts.emplace_back();  // for the flag's parser to judge
    while (!rest.empty()) {
      if (const std::string_view part = ascii::take_until(rest, ','); !part.empty()) parts.emplace_back(part);
    }
  }
  return parts;
}

// No message here repeats the token.
void read_token(std::string& token) {
  if (const char* inherited = std::getenv("SEINE_TOKEN"); token.empty() && inherited != nullptr)
    token = inherited;
  // A token that was read from a file often ends in a line break.
  token = std::string(ascii::trim(token));
  if (token.size() > 1024 || !std::ranges::all_of(token, [](char c) { return c > ' ' && c <= '~'; }))
    throw UsageError("--token must be at most 1,024 printable ASCII characters, with no space");
}

void require_token_off_loopback(const std::string& flag, const std::optional<ListenAddress>& address,
                                const std::string& token, const char* more_advice = "") {
  if (!address || !token.empty() || address->is_loopback()) return;
  throw UsageError(flag + ": other machines can reach " + address->authority() +
                   ", so it needs a token. Set SEINE_TOKEN or --token, or give only a port to listen on "
                   "loopback." +
                   more_advice);
}

}  // namespace

FlagValues apply_flags(const FlagValues& flags, CrawlSettings& settings) {
  FlagValues applied;
  for (const Flag& flag : flags_of(settings)) {
    const auto found = flags.find(flag.name);
    if (found == flags.end()) continue;
    const bool has_commas = flag.parser.arity == Arity::comma_separated;
    applied[flag.name] = has_commas ? split_at_commas(found->second) : found->second;
    flag.parser.set("--" + flag.name, applied[flag.name]);
  }
  PolitenessOptions& politeness = settings.frontier.politeness;
  if (!flags.contains("per-ip") && !settings.given.contains("per-ip"))
    politeness.per_address = std::max(politeness.per_address, politeness.per_host);
  settings.crawler.reading.digests = settings.continuous;
  settings.frontier.rules.render = settings.render.mode;
  settings.frontier.rules.screenshots =
      settings.render.screenshots && settings.render.mode != RenderMode::off;
  settings.crawler.reading.keeps_routes = settings.frontier.rules.keeps_routes();
  derive_robots_token(settings);
  return applied;
}

void apply_command_line(CrawlSettings& settings) {
  if (const auto config = settings.given.find("config"); config != settings.given.end())
    read_config_file(config->second.back(), settings);
  settings.given = apply_flags(settings.given, settings);
  // There it can only mean how soon a page comes due again.
  if (settings.continuous && settings.recrawl_after) {
    if (!settings.min_revisit)
      settings.given.merge(apply_flags({{"min-revisit", settings.given["recrawl-after"]}}, settings));
    settings.recrawl_after.reset();
  }
  if (settings.listens()) read_token(settings.token);
  require_token_off_loopback("--listen", settings.listen, settings.token);
  require_token_off_loopback("--redis-listen", settings.redis.listen, settings.token);
  if (settings.grpc.allowed.empty())
    require_token_off_loopback("--grpc-listen", settings.grpc.listen, settings.token,
                               " For clients that cannot send one, name their network with --grpc-allow.");
  if (settings.stay && !settings.listen)
    throw UsageError("--stay waits for seeds from the dashboard or the API, so it needs --listen");
}

void check_merged_flags(const CrawlSettings& settings) {
  if (!revisit_bounds(settings).is_set() &&
      (settings.given.contains("min-revisit") || settings.given.contains("max-revisit")))
    throw UsageError("--min-revisit and --max-revisit can only be used with --continuous");
  if (settings.given.contains("screenshots") && settings.render.screenshots &&
      settings.render.mode == RenderMode::off)
    throw UsageError("--screenshots runs pages in a browser, so it needs --render auto or --render always");
  if (settings.render.screenshots && !settings.archive)
    throw UsageError("--screenshots are kept in the archive, so they do not work with --no-warc");
  const ClusterSettings& cluster = settings.cluster;
  const ClusterSettings usual;
  if (!cluster.redis) {
    if (!cluster.name.empty() || cluster.partitions != usual.partitions || cluster.lease != usual.lease)
      throw UsageError("--name, --partitions and --node-timeout can only be used with --cluster");
  } else if (cluster.name.empty()) {
    throw UsageError("--cluster needs a --name for the crawl. Use the same name on every node.");
  } else if (settings.redis.listen) {
    throw UsageError(
        "--redis-listen does not work with --cluster, because each server would have filters of its own");
  } else if (settings.recrawl_after) {
    throw UsageError(
        "--recrawl-after does not work with --cluster, because a page's earlier copy may be on another node. "
        "Use --continuous or `seine forget`, or start a new crawl with another --name.");
  }
}

}  // namespace seine
