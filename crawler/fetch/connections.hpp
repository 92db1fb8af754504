#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <memory>
#include <string>
#include <unordered_map>

#include "crawler/fetch/event_loop.hpp"

namespace seine {

// The sockets of one loop's connections, from their making to their closing.
class Connections {
 public:
  explicit Connections(EventLoop& loop) : loop_(loop) {}

  // libcurl keeps about so many open at most.
  void set_limit(std::size_t limit) { limit_ = limit; }

  // Returns whether it should stay open after its transfer. `connected` may be null, and is set if the socket
  // has a peer when it is closed: libcurl does not tell how far a connection had come that timed out.
  //
  // Where more hosts take turns than connections fit, keeping each would push every one out before its host's
  // next turn, and libcurl searches them all for the one to close. So near the limit only a few are kept:
  // enough that a busy host soon gets in, and that those of finished hosts leave.
  bool add(int socket, std::shared_ptr<bool> connected) {
    constexpr std::size_t made_for_each_kept = 16;
    sockets_[socket] = {std::move(connected)};
    return 4 * sockets_.size() <= 3 * limit_ || ++made_near_limit_ % made_for_each_kept == 0;
  }
  bool has(int socket) const { return sockets_.contains(socket); }
  // Of a connection that it uses again, libcurl tells only the two ends. `fresh` is the socket that the
  // transfer has made, or else -1. Returns -1 for one that is not known.
  int find(const std::string& ends, int fresh) {
    if (const auto known = by_ends_.find(ends); known != by_ends_.end()) return known->second;
    const auto socket = sockets_.find(fresh);
    if (socket == sockets_.end() || !socket->second.ends.empty()) return -1;
    socket->second.ends = ends;
    return by_ends_[ends] = fresh;
  }
  int close(int socket) {
    if (const auto entry = sockets_.extract(socket)) {
      if (entry.mapped().connected && has_peer(socket)) *entry.mapped().connected = true;
      by_ends_.erase(entry.mapped().ends);
    }
    loop_.watch(socket, {}, {});
    return ::close(socket);
  }

 private:
  struct Socket {
    std::shared_ptr<bool> connected;
    std::string ends;
  };

  static bool has_peer(int socket) {
    sockaddr_storage address{};
    socklen_t size = sizeof address;
    return ::getpeername(socket, reinterpret_cast<sockaddr*>(&address), &size) == 0;
  }

  EventLoop& loop_;
  std::size_t limit_ = 0;
  std::size_t made_near_limit_ = 0;
  std::unordered_map<int, Socket> sockets_;
  std::unordered_map<std::string, int> by_ends_;
};

}  // namespace seine
