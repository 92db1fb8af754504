#include "frontier/cluster/node.hpp"

namespace seine {

Node::Node(ClusterReader& crawl, const Clock& clock, NodeOptions options, Journal& journal)
    : context_{crawl, clock, std::move(options), journal} {
  constexpr std::chrono::milliseconds commit_interval(200);
  constexpr std::chrono::milliseconds heartbeat_interval(200);
  constexpr std::chrono::milliseconds rebalance_interval(100);
  constexpr std::chrono::milliseconds compaction_interval(1000);
  std::filesystem::remove_all(context_.options.cache);
  heartbeat_.announce();
  heartbeat_.catch_up_on_scope();
  assignor_.take_snapshot();
  runtime().start(assignor_, router_, peers_, commit_interval);
  runtime().tasks().add(heartbeat_interval, [this] { heartbeat_.beat(); });
  runtime().tasks().add(compaction_interval, [this] { assignor_.compact(); });
  runtime().tasks().add(rebalance_interval, [this] { assignor_.rebalance(); });
}

}  // namespace seine
