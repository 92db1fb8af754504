#pragma once

#include "frontier/cluster/heartbeat.hpp"

namespace seine {

// Moves links and seeds through the partitions' inboxes in Redis. Each step is one pipeline for all
// partitions.
class ClusterRouter final : public Router {
 public:
  ClusterRouter(NodeContext& node, Heartbeat& heartbeat, SeedRouter& seeds)
      : node_(node), heartbeat_(heartbeat), seeds_(seeds) {}

  std::vector<Verdict> offer(std::span<const std::string_view> seeds, SeedSource source,
                             std::span<const UrlMetadata> metadata) override {
    return seeds_.offer(seeds, source, metadata);
  }
  UrlStates forget(std::span<const std::string> canonical_urls) override;
  // These two throw std::runtime_error in place of an answer that would be waited on in vain.
  BatchFill backlog() override;
  bool has_delivered() override { return is_within(0); }
  void receive() override;
  void send() override;

  bool has_seed_list(Key digest) override { return seeds_.has_list(digest); }
  void note_seed_list(Key digest) override { seeds_.note_list(digest); }
  bool has_seed_at(UrlView url) const override { return node_.rules.has_seed_at(url); }

  // Nothing is left to do but to let go of messages that have arrived.
  void set_winding_down(bool yes) { winding_down_ = yes; }
  // A run may end before the rounds have delivered its seeds, and told Redis that they are whole.
  void deliver_last_seeds();

 private:
  bool is_within(std::size_t undelivered_bytes);

  NodeContext& node_;
  Heartbeat& heartbeat_;
  SeedRouter& seeds_;
  std::size_t rounds_ = 0;
  std::atomic<bool> winding_down_ = false;
};

}  // namespace seine
