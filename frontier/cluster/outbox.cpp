#include "frontier/cluster/outbox.hpp"

#include <algorithm>

namespace seine {

Outbox::Foreign Outbox::divert(Candidates& candidates, UrlView page) const {
  Foreign foreign;
  if (!seat_) return foreign;
  std::erase_if(candidates.items, [&](const Candidates::Item& item) {
    if (item.verdict != Verdict::accepted) return false;
    const UrlView url(candidates.url(item));
    if (url.name() == page.name()) return false;
    const std::uint32_t partition = partition_of(url, fingerprint_, seat_->partitions);
    if (partition != seat_->partition) foreign.emplace_back(partition, item);
    return partition != seat_->partition;
  });
  return foreign;
}

void Outbox::add(const Foreign& foreign, Candidates& candidates, std::string_view via) {
  std::map<std::uint32_t, LinkMessage> messages;
  for (const auto& [partition, item] : foreign) {
    // A redirect to a known URL may have it fetched again, with a cookie.
    if (std::exchange(sent_[item.fingerprint.low % sent_.size()], item.fingerprint) == item.fingerprint &&
        item.kind != LinkKind::redirect) {
      ++candidates.stats.verdicts[Verdict::seen];
      continue;
    }
    LinkMessage& message = messages[partition];
    message.via = via;
    message.urls.push_back({std::string(candidates.url(item)), item.depth, item.kind, item.trap_state});
  }
  sorter_.add(messages);
}

std::optional<MessageBatch> Outbox::seal(std::uint64_t& next) {
  if (!seat_ || sorter_.bytes() == 0) return {};
  next = std::max(next, seat_->first_batch);
  return sorter_.take(next++);
}

}  // namespace seine
