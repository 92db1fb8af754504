#pragma once

#include <unistd.h>

#include <unordered_set>

#include "crawler/fetch/event_loop.hpp"

namespace seine {

// The sockets of one loop's connections, from their making to their closing.
class Connections {
 public:
  // libcurl keeps at most `limit` open.
  Connections(EventLoop& loop, std::size_t limit) : loop_(loop), limit_(limit) {}

  // Returns whether it should stay open after its transfer.
  //
  // Where more hosts take turns than connections fit, keeping each would push every one out before its host's
  // next turn, and libcurl searches them all for the one to close. So near the limit only a few are kept:
  // enough that a busy host soon gets in, and that those of finished hosts leave.
  bool add(int socket) {
    constexpr std::size_t made_for_each_kept = 16;
    sockets_.insert(socket);
    return 4 * sockets_.size() <= 3 * limit_ || ++made_near_limit_ % made_for_each_kept == 0;
  }
  bool has(int socket) const { return sockets_.contains(socket); }
  int close(int socket) {
    sockets_.erase(socket);
    loop_.watch(socket, {}, {});
    return ::close(socket);
  }

 private:
  EventLoop& loop_;
  std::size_t limit_;
  std::size_t made_near_limit_ = 0;
  std::unordered_set<int> sockets_;
};

}  // namespace seine
