#include "frontier/partition/outbox.hpp"

#include <algorithm>

namespace seine {

Outbox::Foreign Outbox::divert(Candidates& candidates, UrlView page) const {
  Foreign foreign;
  if (!slot_) return foreign;
  std::erase_if(candidates.items, [&](const Candidates::Item& item) {
    if (item.verdict != Verdict::accepted) return false;
    const UrlView url(candidates.url(item));
    if (url.name() == page.name()) return false;
    const std::uint32_t partition = partition_of(url, fingerprint_, slot_->partitions);
    if (partition != slot_->partition) foreign.emplace_back(partition, item);
    return partition != slot_->partition;
  });
  return foreign;
}

void Outbox::add(const Foreign& foreign, Candidates& candidates, std::string_view via) {
  std::map<std::uint32_t, LinkMessage> messages;
  for (const auto& [partition, item] : foreign) {
    // A redirect to a known URL may have it fetched again, with a cookie.
    if (std::exchange(sent_[item.fingerprint.low % sent_.size()], item.fingerprint) == item.fingerprint &&
        item.kind != LinkKind::redirect && item.modified == Time()) {
      ++candidates.stats.verdicts[Verdict::seen];
      continue;
    }
    LinkMessage& message = messages[partition];
    message.via = via;
    message.urls.push_back({std::string(candidates.url(item)), item.depth, item.kind, item.trap_state,
                            item.metadata != nullptr ? *item.metadata : UrlMetadata(), false, item.modified,
                            item.cash});
  }
  batcher_.add(messages);
}

std::optional<MessageBatch> Outbox::seal(std::uint64_t& next) {
  if (!slot_ || batcher_.bytes() == 0) return {};
  next = std::max(next, slot_->first_batch);
  return batcher_.take(next++);
}

}  // namespace seine
