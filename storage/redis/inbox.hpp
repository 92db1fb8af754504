// A partition's inbox: a Stream that any node adds to, and that the owner's commits take from.
//
// Each sender numbers its batches, in rising order. Beside the Stream stands the number of each sender's
// last batch, so a batch that is delivered twice is added once.
#pragma once

#include "storage/redis/client.hpp"
#include "storage/redis/keys.hpp"

namespace seine {

// A Stream with so many entries takes no more, and their senders have to wait.
constexpr std::size_t most_inbox_entries = 256;

// One sender's batches from `first` to `last`, joined. They are taken only if the last batch that the inbox
// has of this sender is `after` or later, and earlier than `first`. Without bytes it only asks.
struct InboxDelivery {
  std::string sender;
  std::uint64_t after = 0;
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::string bytes;
};

// Adds what it takes as one entry. The reply lists the number of each sender's last batch.
RedisCall delivery(const RedisKeys&, std::uint32_t partition, std::vector<InboxDelivery>);

struct InboxEntry {
  Key id;  // erasing it from Table::inbox takes the entry off the Stream
  std::string bytes;
};

// Reads the oldest entries.
RedisCall inbox_reading(const RedisKeys&, std::uint32_t partition);
std::vector<InboxEntry> inbox_entries(RedisReply);

}  // namespace seine
