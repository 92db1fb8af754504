// A node's seeds, on their way to their partitions.
//
// A seed on a new host widens the scope for every node. So the order is: announce that, store the wider
// scope, send the seeds. No node takes a lease from the announcement until all seeds have arrived, and
// so every page's links meet the scope of all seeds, as on one machine.
#pragma once

#include <condition_variable>

#include "frontier/cluster/link_sender.hpp"
#include "frontier/cluster/node_context.hpp"

namespace seine {

// Any thread may call any method.
class SeedRouter {
 public:
  struct State {
    bool has_seeds = false;
    bool widens_scope = false;
    std::uint64_t offers = 0;  // so far
  };

  // `announce` puts `state` on the member list, and may throw StoreUnavailable.
  SeedRouter(NodeContext& node, std::function<void()> announce)
      : node_(node), announce_(std::move(announce)), sender_(node.id) {}

  // The partitions decide later. After the first seeds, one counts as seen here if it was committed by now.
  std::vector<Verdict> offer(std::span<const std::string_view> seeds, SeedSource,
                             std::span<const UrlMetadata>);
  void forget(std::span<const std::string> canonical_urls) { post(node_.crawl.forgetting(canonical_urls)); }
  // For seeds and links that reach their partitions by a call. The first stores the wider scope, and the
  // second says that an earlier snapshot is no proof of the crawl's end.
  void widen_scope(std::span<const std::string_view> seeds);
  void note_offer() {
    const std::scoped_lock lock(mutex_);
    ++calls_;
  }
  // Until then, more seeds are taken to be coming.
  void end_first_seeds() { reading_first_seeds_ = false; }

  // A list is recorded once Redis has its seeds safely. One that is there counts as offered by this node.
  void note_list(Key digest);
  bool has_list(Key digest);
  // Redis says that the first seeds are unfinished. If this node has finished them, it says so again.
  void hear_of_unfinished_seeds() {
    if (has_finished_first_seeds_) first_seeds_unfinished_ = true;
  }
  // Call after each delivery. Throws std::runtime_error if seeds are lost, and StoreUnavailable.
  void tidy();

  State state();
  LinkSender& sender() { return sender_; }
  // How long the scope in Redis was when this node last added to it.
  std::uint64_t scope_chunks() const { return scope_chunks_; }

 private:
  void post(const std::map<std::uint32_t, LinkMessage>&);

  NodeContext& node_;
  const std::function<void()> announce_;
  LinkSender sender_;
  std::atomic<bool> reading_first_seeds_ = true;
  std::atomic<bool> first_seeds_unfinished_ = false;
  std::atomic<bool> has_finished_first_seeds_ = false;
  std::atomic<std::uint64_t> scope_chunks_ = 0;

  std::mutex offering_;  // one offer at a time, so that none passes the scope of another

  std::mutex mutex_;  // guards this block
  bool offer_under_way_ = false;
  bool widening_ = false;
  std::uint64_t batches_ = 0;
  std::uint64_t calls_ = 0;
  std::vector<Key> lists_;
};

}  // namespace seine
