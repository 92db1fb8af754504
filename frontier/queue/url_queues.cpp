#include "frontier/queue/url_queues.hpp"

#include <algorithm>
#include <tuple>

#include "frontier/model/fingerprint.hpp"

namespace seine {
namespace {

constexpr std::size_t chunk_bytes = 4000;
// Entries that `take` leaves in front of the one that it wants. Those before them go to the back of the lane,
// or a growing run of URLs that nobody takes would be searched again and again.
constexpr std::size_t most_passed_over = 128;

// A rank is a class in its top byte, and a depth below. Classes under 126 count failed attempts.
constexpr std::uint32_t deepest_rank = (1 << 24) - 1;
constexpr std::uint32_t revisit_rank = 125U << 24 | 1;
constexpr std::uint32_t redirected = 126U << 24;
constexpr std::uint32_t variant = 127U << 24;
constexpr std::uint32_t untried_rank = 128U << 24;
// From here on the class tells how long a lane's span is, and the rest which span it covers.
constexpr std::uint32_t timer_rank = 129U << 24;
constexpr int spans_per_level = 8;
constexpr int most_entries_moved = 256;  // in one call, which bounds how long the lock is held

std::uint32_t rank_of_depth(std::uint32_t depth) { return untried_rank | std::min(depth, deepest_rank); }

std::uint32_t rank_of(const QueueEntry& entry) {
  if (entry.attempts > 0) return std::min(entry.failures(), 125U) << 24;
  const TrapState& trap_state = entry.trap_state;
  if (entry.revisit == Revisit::scheduled) return revisit_rank;
  if (entry.revisit != Revisit::no) return rank_of_depth(entry.depth);
  if (trap_state.comes_next) return redirected;
  if (!trap_state.depth_first || entry.metadata.priority != 0) return rank_of_depth(entry.depth);
  return variant | (deepest_rank - std::min(trap_state.variants, deepest_rank));
}

std::int8_t priority_of(const QueueEntry& entry) {
  if (entry.attempts > 0) return 0;
  return static_cast<std::int8_t>(std::clamp(entry.metadata.priority + entry.boost, INT8_MIN, INT8_MAX));
}

Lane timer_lane(Time due, Time now) {
  std::uint32_t level = 0;
  Duration span = std::chrono::seconds(1);
  for (; (due - now) / spans_per_level >= span; span *= spans_per_level) ++level;
  // The shortest spans are rounded up, so that no URL leaves before its time.
  const auto number = (due.time_since_epoch() - Duration(level == 0 ? 1 : 0)) / span + (level == 0 ? 1 : 0);
  return {.rank = timer_rank + (level << 24) + static_cast<std::uint32_t>(number & deepest_rank),
          .not_before = Time(span * number)};
}

auto place_of(const Lane& lane) {
  return std::tuple(lane.rank >= timer_rank, lane.rank >= untried_rank, -lane.priority, lane.rank);
}

bool within(const Lane& lane, UrlQueues::Reach reach) {
  return lane.rank < redirected || (reach && (lane.rank <= rank_of_depth(*reach) || lane.rank >= timer_rank));
}

Key chunk_key(const QueueRecord& queue, const Lane& lane, std::uint32_t chunk) {
  return {std::uint64_t{static_cast<std::uint8_t>(lane.priority)} << 56 | queue.id,
          std::uint64_t{lane.rank} << 32 | chunk};
}

Key tombstone_key(const QueueRecord& queue, const QueueEntry& entry) {
  const Key hash = Fingerprinter(0)(std::to_string(entry.generation) + queue.url_of(entry));
  return {std::uint64_t{1} << 55 | queue.id, hash.low};
}

std::string_view checked(const std::optional<std::string>& chunk, std::size_t offset,
                         const QueueRecord& queue) {
  if (chunk && chunk->size() > offset) return *chunk;
  throw std::runtime_error("the store is damaged: part of the queue of " + queue.name + " is missing");
}

bool is_free(const QueueEntry& entry) { return entry.lease == 0; }

}  // namespace

void UrlQueues::push(QueueRecord& queue, const QueueEntry& entry) {
  Lane wanted{.rank = rank_of(entry), .not_before = entry.not_before, .priority = priority_of(entry)};
  if (const Time due = entry.metadata.due; due != Time() && entry.attempts == 0) {
    if (const Time now = clock_.now(); due > now) wanted = timer_lane(due, now);
  }
  auto lane = std::lower_bound(queue.lanes.begin(), queue.lanes.end(), wanted,
                               [](const Lane& a, const Lane& b) { return place_of(a) < place_of(b); });
  if (lane == queue.lanes.end() || place_of(*lane) != place_of(wanted))
    lane = queue.lanes.insert(lane, wanted);
  append(queue, *lane, entry);
}

void UrlQueues::append(QueueRecord& queue, Lane& lane, const QueueEntry& entry) {
  scratch_.clear();
  Encoder(scratch_).framed(entry);
  if (lane.first_chunk == lane.end_chunk ||
      !buffer_.extend(Table::queues, chunk_key(queue, lane, lane.end_chunk - 1), scratch_, chunk_bytes)) {
    buffer_.put(Table::queues, chunk_key(queue, lane, lane.end_chunk++), scratch_);
  }
  ++queue.queued;
  if (lane.rank == revisit_rank) ++queue.revisits;
}

void UrlQueues::cancel(QueueRecord& queue, const QueueEntry& entry) {
  buffer_.put(Table::queues, tombstone_key(queue, entry), {});
  ++queue.cancelled;
  drop_lanes_if_all_cancelled(queue);
}

bool UrlQueues::drop_if_cancelled(QueueRecord& queue, const QueueEntry& popped) {
  if (queue.cancelled == 0 || !buffer_.get(Table::queues, tombstone_key(queue, popped))) return false;
  buffer_.erase(Table::queues, tombstone_key(queue, popped));
  --queue.cancelled;
  return true;
}

// Otherwise a cancelled entry would keep its queue waiting until its time.
void UrlQueues::drop_lanes_if_all_cancelled(QueueRecord& queue) {
  while (queue.cancelled > 0 && queue.cancelled == queue.queued)
    drop_if_cancelled(queue, pop(queue, 0, never).value());
}

Time UrlQueues::due(const QueueRecord& queue, Reach reach) {
  if (std::any_of(queue.held.begin(), queue.held.end(), is_free)) return {};
  Time earliest = never;
  for (const Lane& lane : queue.lanes) {
    if (!within(lane, reach)) continue;
    earliest = std::min(earliest, lane.not_before);
    if (earliest == Time()) break;
  }
  return earliest;
}

UrlQueues::Next UrlQueues::next(QueueRecord& queue, Reach reach, Time now) {
  if (const auto held = std::find_if(queue.held.begin(), queue.held.end(), is_free);
      held != queue.held.end()) {
    return {&*held};
  }
  std::optional<QueueEntry> entry = pop_due(queue, reach, now);
  if (!entry) return {};
  const bool first_try = entry->attempts == 0 && entry->revisit != Revisit::scheduled;
  return {&queue.held.emplace_back(std::move(*entry)), first_try};
}

std::optional<QueueEntry> UrlQueues::pop_due(QueueRecord& queue, Reach reach, Time now) {
  if (now != never) advance_timers(queue, now);
  // After a revisit, the first pass leaves the revisits out.
  for (int pass = queue.revisited_last ? 0 : 1; pass < 2; ++pass) {
    for (std::size_t index = 0; index < queue.lanes.size(); ++index) {
      const Lane& lane = queue.lanes[index];
      if (lane.rank >= timer_rank && now != never) break;
      if (!within(lane, reach) || (pass == 0 && lane.rank == revisit_rank)) continue;
      std::optional<QueueEntry> entry = pop(queue, index, now);
      if (!entry) continue;
      if (drop_if_cancelled(queue, *entry)) return {};
      drop_lanes_if_all_cancelled(queue);
      queue.revisited_last = entry->revisit == Revisit::scheduled;
      return entry;
    }
  }
  return {};
}

void UrlQueues::advance_timers(QueueRecord& queue, Time now) {
  const auto has_begun = [&](const Lane& lane) { return lane.rank >= timer_rank && lane.not_before <= now; };
  for (int i = 0; i < most_entries_moved && !queue.lanes.empty() && queue.lanes.back().rank >= timer_rank;
       ++i) {
    const auto lane = std::ranges::find_if(queue.lanes, has_begun);
    if (lane == queue.lanes.end()) return;
    const QueueEntry entry = pop(queue, lane - queue.lanes.begin(), now).value();
    if (!drop_if_cancelled(queue, entry)) push(queue, entry);
  }
}

void UrlQueues::expect_head(const QueueRecord& queue, std::uint32_t chunks, Time now,
                            WriteBuffer::ReadAhead& ahead) const {
  for (const Lane& lane : queue.lanes) {
    if (lane.not_before > now) continue;
    for (std::uint32_t number = lane.first_chunk; number != lane.end_chunk; ++number) {
      buffer_.expect(Table::queues, chunk_key(queue, lane, number), ahead);
      if (--chunks == 0) return;
    }
  }
}

UrlQueues::Next UrlQueues::take(QueueRecord& queue, UrlView url, std::uint32_t depth) {
  const auto held = std::ranges::find_if(queue.held, [&](const QueueEntry& entry) { return entry.is(url); });
  if (held != queue.held.end()) return {is_free(*held) ? &*held : nullptr};
  for (const bool everywhere : {false, true}) {
    for (std::size_t index = 0; index < queue.lanes.size(); ++index) {
      const Lane& lane = queue.lanes[index];
      if (lane.rank == revisit_rank) continue;
      if (!everywhere && lane.rank >= untried_rank && lane.rank != rank_of_depth(depth)) continue;
      if (const auto found = search(queue, lane, url, everywhere ? SIZE_MAX : 4 * most_passed_over)) {
        QueueEntry& entry = queue.held.emplace_back(remove(queue, index, *found));
        drop_lanes_if_all_cancelled(queue);
        return {&entry, entry.attempts == 0};
      }
    }
  }
  return {};
}

std::optional<UrlQueues::Position> UrlQueues::search(const QueueRecord& queue, const Lane& lane, UrlView url,
                                                     std::size_t most_entries) {
  QueueEntry entry;
  for (Position at{.chunk = lane.first_chunk}; at.chunk != lane.end_chunk; ++at.chunk) {
    at.start = at.chunk == lane.first_chunk ? lane.offset : 0;
    const std::string chunk(read_chunk(chunk_key(queue, lane, at.chunk), at.start, queue));
    for (; at.start < chunk.size(); at.start += at.length) {
      Decoder decoder(std::string_view(chunk).substr(at.start));
      decoder(entry);
      at.length = chunk.size() - at.start - decoder.remaining();
      if (entry.is(url) && (queue.cancelled == 0 || !buffer_.get(Table::queues, tombstone_key(queue, entry))))
        return at;
      if (++at.ahead == most_entries) return {};
    }
  }
  return {};
}

// The head of the lane takes the entry's place, so no chunk is ever left empty.
QueueEntry UrlQueues::remove(QueueRecord& queue, std::size_t lane, Position at) {
  for (; at.ahead > most_passed_over; --at.ahead)
    append(queue, queue.lanes[lane], pop(queue, lane, never).value());
  QueueEntry head = pop(queue, lane, never).value();
  if (at.ahead == 0) return head;

  const Key key = chunk_key(queue, queue.lanes[lane], at.chunk);
  std::string chunk(read_chunk(key, at.start, queue));
  QueueEntry entry;
  Decoder(std::string_view(chunk).substr(at.start))(entry);
  scratch_.clear();
  Encoder(scratch_).framed(head);
  buffer_.put(Table::queues, key, std::move(chunk.replace(at.start, at.length, scratch_)));
  return entry;
}

std::optional<QueueEntry> UrlQueues::pop(QueueRecord& queue, std::size_t index, Time now) {
  Lane& lane = queue.lanes[index];
  if (lane.not_before > now) return {};
  const Key key = chunk_key(queue, lane, lane.first_chunk);
  const std::string_view chunk = read_chunk(key, lane.offset, queue);

  QueueEntry entry;
  Decoder decoder(chunk.substr(lane.offset));
  decoder(entry);
  if (lane.rank < timer_rank) lane.not_before = entry.not_before;
  if (entry.not_before > now) return {};

  --queue.queued;
  if (lane.rank == revisit_rank) --queue.revisits;
  lane.offset = static_cast<std::uint32_t>(chunk.size() - decoder.remaining());
  if (decoder.remaining() == 0) {
    buffer_.erase(Table::queues, key);
    lane.offset = 0;
    if (++lane.first_chunk == lane.end_chunk)
      queue.lanes.erase(queue.lanes.begin() + static_cast<long>(index));
  }
  return entry;
}

std::string_view UrlQueues::read_chunk(Key key, std::size_t offset, const QueueRecord& queue) {
  return checked(buffer_.get_cached(Table::queues, key), offset, queue);
}

const QueueEntry* UrlQueues::held(const QueueRecord& queue, UrlView url) {
  const auto found = std::ranges::find_if(queue.held, [&](const QueueEntry& entry) { return entry.is(url); });
  return found != queue.held.end() ? &*found : nullptr;
}

void UrlQueues::for_each(const Store& store, const QueueRecord& queue,
                         const std::function<void(const QueueEntry&)>& visit) {
  for (const QueueEntry& entry : queue.held) visit(entry);
  QueueEntry entry;
  for (const Lane& lane : queue.lanes) {
    if (lane.rank == revisit_rank) continue;
    for (std::uint32_t number = lane.first_chunk; number != lane.end_chunk; ++number) {
      const std::size_t offset = number == lane.first_chunk ? lane.offset : 0;
      const auto chunk = store.get(Table::queues, chunk_key(queue, lane, number));
      for (Decoder decoder(checked(chunk, offset, queue).substr(offset)); decoder.remaining() > 0;) {
        decoder(entry);
        if (queue.cancelled == 0 || !store.get(Table::queues, tombstone_key(queue, entry))) visit(entry);
      }
    }
  }
}

}  // namespace seine
