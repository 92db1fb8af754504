#include "frontier/cluster/owned_partition.hpp"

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
  // Above their share, since a node has only some of the partitions.
  divide(options.limits.active_hosts, 5000);
  divide(options.limits.resident_hosts, 12'500);
  divide(options.limits.batch_bytes, 1 << 20);
  // The node keeps these two, by the whole crawl's statistics.
  options.budgets.pages = options.budgets.bytes = 0;
  return options;
}

}  // namespace

OwnedPartition::OwnedPartition(NodeParts& parts, std::uint32_t partition)
    : number(partition),
      store(parts.crawl.client(), parts.crawl.keys(), partition,
            parts.options.cache / std::to_string(random_word())),
      mail(std::to_string(partition)),
      parts_(parts) {}

bool OwnedPartition::claim() {
  const Time asked = parts_.clock.now();
  if (!store.claim(parts_.id, parts_.options.lease)) return false;
  extend(asked);
  return true;
}

void OwnedPartition::open() try {
  std::map<Key, MessageBatch> outbox;
  store.scan(Table::outbox,
             [&](Key key, std::string_view bytes) { outbox[key] = decode<MessageBatch>(bytes); });
  for (auto& [key, batch] : outbox) mail.add(std::move(batch));

  const CrawlRecord& crawl = parts_.crawl.record();
  FrontierOptions options = share_of(parts_.options.frontier, crawl.partitions);
  options.seed = crawl.seed;
  options.notify = [this](const std::string& message) { parts_.notify_once(message); };
  // The fencing number is a time in microseconds, and so rises faster than batches are made.
  options.seat = {number,
                  crawl.partitions,
                  &parts_.rules,
                  &parts_.addresses,
                  &parts_.network,
                  store.fence(),
                  [this](MessageBatch batch) { mail.add(std::move(batch)); }};
  partition_.emplace(store, parts_.clock, std::move(options), &parts_.journal);
  open_ = true;
} catch (const RedisError&) {
  // The store is lost, and the partition will be claimed again.
}

// A fifth of the lease is left for clocks that run at different speeds, and for ending the transfers.
void OwnedPartition::extend(Time asked) { holds_until_ = asked + parts_.options.lease * 4 / 5; }

bool OwnedPartition::holds() const {
  return !is_lost() && parts_.clock.now() < std::min(holds_until_.load(), leaving_at_.load());
}

}  // namespace seine
