// What a Partition does with the mail of a cluster's other partitions.
#include "frontier/runtime/partition.hpp"

namespace seine {

void Partition::receive(Key inbox_entry, const std::vector<LinkMessage>& messages) {
  expect_hosts(messages);
  for (const LinkMessage& message : messages) {
    if (message.kind == LinkMessage::Kind::links) {
      receive_links(message);
    } else if (message.kind == LinkMessage::Kind::forgetting) {
      for (const MessageUrl& posted : message.urls) forget(posted.url);
    } else {
      std::vector<std::string_view> seeds;
      std::vector<UrlMetadata> metadata;
      for (const MessageUrl& posted : message.urls) {
        seeds.emplace_back(posted.url);
        metadata.push_back(posted.metadata);
      }
      const SeedSource listed = message.from_person ? SeedSource::person : SeedSource::list;
      offer(seeds, message.kind == LinkMessage::Kind::listed_seeds ? listed : SeedSource::command_line,
            metadata);
    }
  }
  locked([&] { buffer_.erase(Table::inbox, inbox_entry); });
}

// In two round trips, and outside the lock, where each new host would take one of its own inside it.
void Partition::expect_hosts(const std::vector<LinkMessage>& messages) {
  std::vector<Key> hosts;
  std::vector<Key> domains;
  std::unique_lock lock(mutex_);
  for (const LinkMessage& message : messages) {
    for (const MessageUrl& posted : message.urls) {
      if (!posted.is_invalid) hosts_.list_unknown(UrlView(posted.url).authority(), hosts, domains);
    }
  }
  lock.unlock();
  store_.expect(Table::hosts, hosts);
  store_.expect(Table::domains, domains);
}

void Partition::receive_links(const LinkMessage& message) {
  Candidates candidates;
  for (const MessageUrl& link : message.urls) {
    rules_.add_judged(link.url, {.depth = link.depth, .trap_state = link.trap_state, .kind = link.kind},
                      checks_, candidates);
  }
  admit(candidates, [&] {
    enqueue(candidates, message.via, options_.skip_log);
    for (const Candidates::Item& item : candidates.items) revisit_with_cookie(item, {}, 0);
  });
}

void Partition::drop_from_outbox(std::span<const std::uint64_t> batches) {
  locked([&] {
    for (const std::uint64_t number : batches) buffer_.erase(Table::outbox, {number, 0});
  });
}

}  // namespace seine
