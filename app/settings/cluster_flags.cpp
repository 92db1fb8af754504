#include "app/settings/cluster_flags.hpp"

#include <algorithm>

#include "app/exit.hpp"
#include "base/ascii.hpp"

namespace seine {

void add_cluster_flags(FlagGroup flags, ClusterSettings& cluster) {
  using namespace std::chrono_literals;
  flags.value("--cluster", "redis://HOST:PORT",
              "Share the crawl with every node that names this Redis\n(password: SEINE_CLUSTER_PASSWORD)",
              [&](const std::string& text) {
                try {
                  cluster.redis = RedisAddress::parse(ascii::trim(text));
                } catch (const std::invalid_argument& error) {
                  throw UsageError(std::string("--cluster: ") + error.what());
                }
              });
  flags.value("--name", "NAME", "The crawl's name there", [&](const std::string& text) {
    constexpr std::size_t longest = 64;
    const auto allowed = [](char c) {
      return ascii::is_letter(c) || ascii::is_digit(c) || c == '-' || c == '_' || c == '.';
    };
    if (text.empty() || text.size() > longest || !std::ranges::all_of(text, allowed) || text[0] == '.')
      refuse_flag("--name", text, "up to 64 ASCII letters, digits, - _ and . with no dot first");
    cluster.name = text;
  });
  flags.count("--partitions", cluster.partitions, 1, 1024,
              "Parts that the nodes share out; fixed for the crawl (64)");
  flags.time("--node-timeout", "SECONDS", cluster.lease, 2s, 10min,
             "How long this node may be silent before the others take over (10)");
}

void check_cluster_flags(const CrawlSettings& settings) {
  const ClusterSettings& cluster = settings.cluster;
  const ClusterSettings usual;
  if (!cluster.redis) {
    if (!cluster.name.empty() || cluster.partitions != usual.partitions || cluster.lease != usual.lease)
      throw UsageError("--name, --partitions and --node-timeout are for a crawl with --cluster");
  } else if (cluster.name.empty()) {
    throw UsageError("--cluster needs a --name for the crawl, the same on every node");
  } else if (settings.recrawl_after) {
    throw UsageError(
        "--recrawl-after does not work with --cluster, since a page's earlier copy may be on another node. "
        "Use `seine forget`, or a new --name");
  }
}

}  // namespace seine
