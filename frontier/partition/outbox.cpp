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
    SentLink& sent = sent_[item.fingerprint.low % sent_.size()];
    const bool is_repeat = sent.fingerprint == item.fingerprint;
    if (!is_repeat) sent = {item.fingerprint};
    sent.cash_held += item.cash;
    // A redirect to a known URL may have it fetched again, with a cookie. Cash travels once it adds a half.
    if (is_repeat && item.kind != LinkKind::redirect && item.modified == Time() &&
        sent.cash_held <= sent.cash_sent / 2) {
      ++candidates.stats.verdicts[Verdict::seen];
      continue;
    }
    sent.cash_sent += sent.cash_held;
    LinkMessage& message = messages[partition];
    message.via = via;
    message.urls.push_back({std::string(candidates.url(item)), item.depth, item.kind, item.trap_state,
                            item.metadata != nullptr ? *item.metadata : UrlMetadata(), false, item.modified,
                            std::exchange(sent.cash_held, 0.0F)});
  }
  batcher_.add(messages);
}

std::optional<MessageBatch> Outbox::seal(std::uint64_t& next) {
  if (!slot_ || batcher_.bytes() == 0) return {};
  next = std::max(next, slot_->first_batch);
  return batcher_.take(next++);
}

}  // namespace seine
