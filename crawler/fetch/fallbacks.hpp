#pragma once

#include <optional>

#include "base/lru_cache.hpp"
#include "crawler/fetch/transfer.hpp"

namespace seine {

// Remembers how a request that failed can be made so that it works: without HTTP/2, through the lenient
// parser, or with its room on the disk claimed first. For one thread.
class Fallbacks {
 public:
  Protocol protocol_for(UrlView);
  std::optional<RoomNeeded> room_needed(std::string_view url);

  // Learns from a transfer. Returns whether its failure was the protocol's, so that the next attempt is free.
  // That attempt's own failure never is.
  bool note(const Transfer::Ended&, CURLcode);

 private:
  struct ForUrl {
    bool lenient = false;
    std::optional<RoomNeeded> room;
  };

  LruCache<ForUrl> urls_{4 << 20};  // until they are answered; the capacity is in bytes
  LruCache<Protocol> origins_{10'000};
};

}  // namespace seine
