#pragma once

#include "frontier/cluster/redis_partition.hpp"

namespace seine {

// Keeps one node within the page and byte budgets of the whole crawl.
class ClusterBudget {
 public:
  explicit ClusterBudget(NodeContext& node) : node_(node), budgets_(node.options.frontier.budgets) {}

  bool is_limited() const { return budgets_.pages != 0 || budgets_.bytes != 0; }
  // For one thread. True once they are spent, and this node has nothing under way.
  bool update(const ClusterSnapshot&, const Stats&, std::size_t nodes);
  // How many more pages this node may begin. Any thread may call these two.
  std::size_t allowance() const { return static_cast<std::size_t>(std::max<std::int64_t>(allowance_, 0)); }
  void spend(std::int64_t pages) { allowance_ -= pages; }

 private:
  NodeContext& node_;
  const Budgets& budgets_;
  std::atomic<std::int64_t> allowance_ = 0;
};

}  // namespace seine
