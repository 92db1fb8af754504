#include "frontier/partition/inbox.hpp"

namespace seine {
namespace {

void receive_links(PartitionState& state, const LinkMessage& message) {
  Candidates candidates;
  for (const MessageUrl& link : message.urls) {
    state.rules.add_judged(link.url,
                           {.depth = link.depth,
                            .trap_state = link.trap_state,
                            .kind = link.kind,
                            .metadata = &link.metadata,
                            .modified = link.modified,
                            .cash = static_cast<float>(link.cash)},
                           state.checks, candidates);
  }
  state.admit(candidates, [&] {
    state.enqueue(candidates, message.via, state.options.skip_log);
    for (const Candidates::Item& item : candidates.items) state.revisit_with_cookie(item, {}, 0);
  });
  state.note_modified(candidates);
}

}  // namespace

void receive(Partition& partition, Key inbox_entry, const std::vector<LinkMessage>& messages) {
  PartitionState& state = partition.state();
  // In two round trips, where each new host would take one of its own under the lock.
  state.read_ahead([&](WriteBuffer::ReadAhead& ahead) {
    for (const LinkMessage& message : messages) {
      for (const MessageUrl& posted : message.urls) {
        if (!posted.is_invalid) state.hosts.expect(UrlView(posted.url).authority(), ahead);
      }
    }
  });
  for (const LinkMessage& message : messages) {
    if (message.kind == LinkMessage::Kind::links) {
      receive_links(state, message);
    } else if (message.kind == LinkMessage::Kind::forgetting) {
      for (const MessageUrl& posted : message.urls) partition.forget(posted.url);
    } else {
      std::vector<std::string_view> seeds;
      std::vector<UrlMetadata> metadata;
      for (const MessageUrl& posted : message.urls) {
        seeds.emplace_back(posted.url);
        metadata.push_back(posted.metadata);
      }
      const SeedSource listed = message.from_person ? SeedSource::person : SeedSource::list;
      partition.offer(seeds,
                      message.kind == LinkMessage::Kind::listed_seeds ? listed : SeedSource::command_line,
                      metadata);
    }
  }
  state.locked([&] { state.buffer.erase(Table::inbox, inbox_entry); });
}

void drop_from_outbox(PartitionState& state, std::span<const std::uint64_t> batches) {
  state.locked([&] {
    for (const std::uint64_t number : batches) state.buffer.erase(Table::outbox, {number, 0});
  });
}

}  // namespace seine
