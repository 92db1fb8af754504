#include "frontier/cluster/redis_partition.hpp"

#include <algorithm>

namespace seine {
namespace {

FrontierOptions share_of(FrontierOptions options, std::uint32_t partitions) {
  const auto divide = [&](auto& whole, std::uint64_t least) {
    whole = std::min<std::uint64_t>(whole, std::max<std::uint64_t>(whole / partitions, least));
  };
  divide(options.filter.capacity, 100);
  divide(options.filter.memory_limit, 1 << 10);
  divide(options.limits.keys_between_filter_saves, 10'000);
  divide(options.limits.filter_shards, 32);
  // Above their share, since a node has only some of the partitions.
  divide(options.limits.active_hosts, 5000);
  divide(options.limits.resident_hosts, 12'500);
  divide(options.limits.batch_bytes, 1 << 20);
  divide(options.limits.cache_bytes, 1 << 20);
  divide(options.limits.ranked_urls, 1 << 16);
  // The node keeps these two, by the whole crawl's statistics.
  options.budgets.pages = options.budgets.bytes = 0;
  return options;
}

}  // namespace

RedisPartition::RedisPartition(NodeContext& node, std::uint32_t partition)
    : number(partition),
      store(node.crawl.client(), node.crawl.keys(), partition,
            node.options.cache / std::to_string(random_word()), node.crawl.key_of_record()),
      sender(std::to_string(partition)),
      node_(node) {}

bool RedisPartition::claim() {
  const Time asked = node_.clock.now();
  if (!store.claim(node_.id, node_.options.lease)) return false;
  extend(asked);
  return true;
}

void RedisPartition::load() try {
  std::map<Key, MessageBatch> outbox;
  store.scan(Table::outbox,
             [&](Key key, std::string_view bytes) { outbox[key] = decode<MessageBatch>(bytes); });
  for (auto& [key, batch] : outbox) sender.add(std::move(batch));

  const CrawlRecord& crawl = node_.crawl.record();
  FrontierOptions options = share_of(node_.options.frontier, crawl.partitions);
  options.seed = crawl.seed;
  options.notify = [this](const Notice& notice) { node_.notify_once(notice); };
  // The fencing number is a time in microseconds, and so rises faster than batches are made.
  options.slot = {number,
                  crawl.partitions,
                  &node_.rules,
                  &node_.addresses,
                  &node_.network,
                  store.fence(),
                  [this](MessageBatch batch) { sender.add(std::move(batch)); }};
  open(store, node_.clock, std::move(options), &node_.journal);
} catch (const StoreUnavailable&) {
  // The store is lost, and the partition will be claimed again.
}

// A fifth of the lease is left for clocks that run at different speeds, and for ending the transfers.
void RedisPartition::extend(Time asked) { holds_until_ = asked + node_.options.lease * 4 / 5; }

bool RedisPartition::holds() const {
  return !is_lost() && node_.clock.now() < std::min(holds_until_.load(), leaving_at_.load());
}

bool RedisPartition::gives_leases() const {
  constexpr std::size_t most_undelivered_bytes = 1 << 20;
  return !is_leaving() && holds() && sender.undelivered_bytes() < most_undelivered_bytes;
}

RedisPartitions partitions_of(NodeContext& node) {
  RedisPartitions partitions;
  for (const auto list = node.runtime.partitions().list(); const auto& owned : *list)
    partitions.push_back(std::static_pointer_cast<RedisPartition>(owned));
  return partitions;
}

}  // namespace seine
