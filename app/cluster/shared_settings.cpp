#include "app/cluster/shared_settings.hpp"

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include <algorithm>
#include <set>

#include "app/settings/file_digest.hpp"
#include "base/quantities.hpp"

namespace seine {
namespace {

// Neither their order nor a repeat changes what is crawled.
std::string listed(const Texts& values) {
  return values.empty() ? "" : fmt::format("'{}'", fmt::join(std::set(values.begin(), values.end()), "' '"));
}

std::string number(auto value) { return fmt::format("{}", value); }
std::string unless_zero(std::uint64_t value) { return value == 0 ? "" : number(value); }
std::string seconds(Duration time) { return number(std::chrono::duration<double>(time).count()); }

}  // namespace

Setting blocklist_setting(const CrawlSettings& settings) {
  Texts blocklists;
  for (const std::string& path : settings.blocklists)
    blocklists.push_back(fmt::format("a file with the digest {:016x}", file_digest(path, {}).low));
  return {"--blocklist", listed(blocklists)};
}

std::vector<Setting> shared_settings(const CrawlSettings& settings) {
  const FrontierOptions& frontier = settings.frontier;
  const RuleOptions& rules = frontier.rules;
  const PolitenessOptions& politeness = frontier.politeness;
  const RevisitBounds revisits = revisit_bounds(settings);
  Texts delays;
  for (const auto& [host, delay] : politeness.host_delays) delays.push_back(host + '=' + seconds(delay));
  Texts weights;
  for (const auto& [pattern, weight] : frontier.order.weights)
    weights.push_back(pattern + '=' + number(weight));
  return {
      {"--partitions", number(settings.cluster.partitions)},
      {"--scope", std::string(scope_names[static_cast<std::size_t>(rules.scope)])},
      {"--include", listed(rules.include)},
      {"--exclude", listed(rules.exclude)},
      blocklist_setting(settings),
      {"--strip-param", listed(rules.strip_parameters)},
      {"--keep-session-ids", rules.keep_session_ids ? "on" : ""},
      {"--max-depth", rules.max_depth ? number(*rules.max_depth) : ""},
      {"--assets", settings.crawler.reading.assets ? "on" : ""},
      {"--types", listed(settings.crawler.fetching.types)},
      {"--allow-private", settings.crawler.fetching.allow_private ? "on" : ""},
      {"--max-host-pages", unless_zero(frontier.budgets.sites.per_host)},
      {"--max-domain-pages", unless_zero(frontier.budgets.sites.per_domain)},
      {"--delay", seconds(politeness.delay)},
      {"--max-crawl-delay", seconds(politeness.max_crawl_delay)},
      {"--per-host", number(politeness.per_host)},
      {"--per-ip", number(politeness.per_address)},
      {"--retries", number(politeness.retries)},
      {"--retry-wait", seconds(politeness.retry_wait)},
      {"--capacity", number(frontier.filter.capacity)},
      {"--error-rate", number(frontier.filter.error_rate)},
      {"--filter-memory", unless_zero(frontier.filter.memory_limit)},
      {"--audit", number(frontier.audit_share)},
      {"--max-fruitless", number(rules.traps.fruitless)},
      {"--max-subdomains", number(rules.traps.subdomains)},
      {"--max-redirects", number(rules.traps.redirects)},
      {"the command", name_of(settings.command)},
      {"--continuous", revisits.is_set() ? "revisits after " + seconds(revisits.least) + " to " +
                                               seconds(revisits.most) + " s"
                                         : ""},
      {"--order", frontier.order.by_importance ? "importance" : "breadth"},
      {"--weight", listed(weights)},
      {"--host-delay", listed(delays)},
      {"--render", std::string(name_of(rules.render))},
      {"--screenshots", rules.screenshots ? "on" : ""},
  };
}

std::string differences(const std::vector<Setting>& of_crawl, const std::vector<Setting>& of_node) {
  const auto shown = [](const Setting& setting) {
    return setting.value.empty() ? "none" : printable(setting.value);
  };
  std::string lines;
  for (const Setting& ours : of_node) {
    const auto theirs = std::ranges::find(of_crawl, ours.flag, &Setting::flag);
    if (theirs != of_crawl.end() && *theirs != ours)
      lines +=
          "\n  " + ours.flag + ": the crawl has " + shown(*theirs) + ", but this node has " + shown(ours);
  }
  return lines;
}

}  // namespace seine
