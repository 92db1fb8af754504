// Calls between the nodes of a cluster, which know each other only through Redis. Each node has a list of
// requests that it blocks on, and each request names a list for its reply. All these keys expire.
#pragma once

#include <future>
#include <list>

#include "frontier/cluster/cluster_assignor.hpp"

namespace seine {

class ClusterPeers final : public Peers {
 public:
  ClusterPeers(NodeContext& node, Heartbeat& heartbeat, SeedRouter& seeds, const ClusterAssignor& assignor)
      : node_(node), heartbeat_(heartbeat), seeds_(seeds), assignor_(assignor) {}
  ~ClusterPeers() override { stop_answering(); }

  std::uint32_t partitions() const override { return node_.crawl.record().partitions; }
  Fingerprinter fingerprinter() const override { return Fingerprinter(node_.crawl.record().seed); }
  Rules& rules() override { return node_.rules; }
  const Store& store(std::uint32_t partition) const override { return node_.crawl.partition(partition); }

  std::vector<std::string> nodes() const override;
  std::optional<std::string> owner_of(std::uint32_t partition) const override;
  Duration patience() const override;

  std::optional<std::string> ask(const std::string& node, const std::string& request) override;
  void answer_with(const Answer&) override;

  void widen_scope(std::span<const std::string_view> seeds) override { seeds_.widen_scope(seeds); }
  void expect_links() override;

 private:
  std::string requests_key(const std::string& node) const {
    return node_.crawl.keys().shared("calls:" + node);
  }
  void push(const std::string& key, std::string value);
  std::optional<std::string> pop(const std::string& key);
  bool withdraw(const std::string& node, const std::string& message);
  bool is_member(const std::string& node) const;
  void listen(const Answer&);
  void stop_answering() noexcept;

  NodeContext& node_;
  Heartbeat& heartbeat_;
  SeedRouter& seeds_;
  const ClusterAssignor& assignor_;
  std::atomic<std::uint64_t> requests_ = 0;
  std::atomic<bool> answering_ = false;
  std::thread listener_;

  std::mutex mutex_;                          // guards this block
  std::map<std::string, Time> silent_until_;  // a node that has just left a request lying is not asked again
};

}  // namespace seine
