// The URLs of one host, on disk, breadth first.
//
// A queue is a few lanes: one for each number of failed attempts, one for the targets of redirects, some that
// take the variants of fruitless pages depth first, and then one for each priority and depth. A back-off
// depends on the number of attempts alone, so every lane is first in, first out. A lane is a run of numbered
// chunks, read by exact key from a cursor in the host's record: nothing ever scans, so what was deleted costs
// nothing. An entry that has left its lane is held in that record until it is settled.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "frontier/model/records.hpp"
#include "storage/write_buffer.hpp"

namespace seine {

class HostQueues {
 public:
  // How deep a URL that was never tried may be; nothing if none may be taken.
  using Reach = std::optional<std::uint32_t>;

  explicit HostQueues(WriteBuffer& buffer) : buffer_(buffer) {}

  void push(HostRecord&, const QueueEntry&);

  // No entry is due before this time; `never` if there is none within reach.
  static Time due(const HostRecord&, Reach);

  struct Next {
    QueueEntry* entry = nullptr;  // in `held`, and not leased; null if none is due
    bool first_try = false;       // it has just left a lane of untried URLs
  };
  Next next(HostRecord&, Reach, Time now);
  // Takes one URL out of its turn, as `next` would. It is quick for one that is near the head of its lane.
  Next take(HostRecord&, bool secure, std::string_view target, std::uint32_t depth);

  // Null if the URL is still in its lane.
  static const QueueEntry* held(const HostRecord&, bool secure, std::string_view target);
  // Visits all that a committed host has queued or holds.
  static void for_each(const Store&, const HostRecord&, const std::function<void(const QueueEntry&)>& visit);

 private:
  // Where an entry lies in its lane.
  struct Position {
    std::size_t ahead = 0;  // entries before it
    std::uint32_t chunk = 0;
    std::size_t start = 0;
    std::size_t length = 0;
  };
  using Match = std::function<bool(const QueueEntry&)>;

  std::optional<Position> search(const HostRecord&, const Lane&, const Match&, std::size_t most_entries);
  QueueEntry remove(HostRecord&, std::size_t lane, Position);
  std::optional<QueueEntry> pop(HostRecord&, std::size_t lane, Time now);
  const std::string& read_chunk(Key, std::size_t offset, const HostRecord&);

  WriteBuffer& buffer_;
  std::string scratch_;
  // Chunks that are being read. Each is wanted again for every one of its entries.
  boost::unordered_flat_map<Key, std::string> heads_;
};

}  // namespace seine
