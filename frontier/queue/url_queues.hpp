// The URLs of each queue, on disk, breadth first.
//
// A queue is a few lanes: one for each number of failed attempts, one for the targets of redirects, some that
// take the variants of fruitless pages depth first, and then one for each priority and depth. The revisits
// of a continuous crawl have one too, which takes turns with the others. A back-off
// depends on the number of attempts alone, so every lane is first in, first out. A lane is a run of numbered
// chunks, read by exact key from a cursor in the queue's record: nothing ever scans, so what was deleted
// costs nothing. An entry that has left its lane is held in that record until it is settled.
//
// A URL that is not due yet waits in a timer lane, as in a hierarchical timing wheel: the further off its
// time, the longer the span that its lane covers. When a span begins, its entries move to finer lanes, and at
// last to ordinary ones, at most a second late. An entry is cancelled by a tombstone, and dropped when it
// reaches the head of its lane.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "base/clock.hpp"
#include "frontier/model/records.hpp"
#include "storage/write_buffer.hpp"

namespace seine {

class UrlQueues {
 public:
  // How deep a URL that was never tried may be; nothing if none may be taken.
  using Reach = std::optional<std::uint32_t>;

  UrlQueues(WriteBuffer& buffer, const Clock& clock) : buffer_(buffer), clock_(clock) {}

  void push(QueueRecord&, const QueueEntry&);
  // The entry is in one of the lanes. Its URL and its generation identify it.
  void cancel(QueueRecord&, const QueueEntry&);

  // No entry is due before this time; `never` if there is none within reach.
  static Time due(const QueueRecord&, Reach);

  struct Next {
    QueueEntry* entry = nullptr;  // in `held`, and not leased; null if none is due
    bool first_try = false;       // it has just left a lane of untried URLs
  };
  Next next(QueueRecord&, Reach, Time now);
  // The same for a caller that keeps track of the entry itself. Call it again while `due` has come: it moves
  // only some entries out of timer lanes at a time. With `never` it takes them whether they are due or not.
  std::optional<QueueEntry> pop_due(QueueRecord&, Reach, Time now);
  // Takes one URL out of its turn, as `next` would. It is quick for one that is near the head of its lane.
  Next take(QueueRecord&, UrlView, std::uint32_t depth);
  // Lists the chunks that `next` will read first.
  void expect_head(const QueueRecord&, std::uint32_t chunks, Time now, WriteBuffer::ReadAhead&) const;

  // Null if the URL is still in its lane.
  static const QueueEntry* held(const QueueRecord&, UrlView);
  // Visits the queued URLs that a committed queue has in its lanes or holds.
  static void for_each(const Store&, const QueueRecord&, const std::function<void(const QueueEntry&)>& visit);

 private:
  // Where an entry lies in its lane.
  struct Position {
    std::size_t ahead = 0;  // entries before it
    std::uint32_t chunk = 0;
    std::size_t start = 0;
    std::size_t length = 0;
  };

  void append(QueueRecord&, Lane&, const QueueEntry&);
  void advance_timers(QueueRecord&, Time now);
  bool drop_if_cancelled(QueueRecord&, const QueueEntry& popped);
  void drop_lanes_if_all_cancelled(QueueRecord&);
  std::optional<Position> search(const QueueRecord&, const Lane&, UrlView, std::size_t most_entries);
  QueueEntry remove(QueueRecord&, std::size_t lane, Position);
  std::optional<QueueEntry> pop(QueueRecord&, std::size_t lane, Time now);
  std::string_view read_chunk(Key, std::size_t offset, const QueueRecord&);

  WriteBuffer& buffer_;
  const Clock& clock_;
  std::string scratch_;
};

}  // namespace seine
