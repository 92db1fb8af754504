#include "frontier/queue/host_queue.hpp"

#include <algorithm>
#include <tuple>

namespace seine {
namespace {

constexpr std::size_t chunk_bytes = 4000;
constexpr std::size_t most_heads = 1024;
// Entries that `take` leaves in front of the one that it wants. Those before them go to the back of the lane,
// or a growing run of URLs that nobody takes would be searched again and again.
constexpr std::size_t most_passed_over = 128;

// A rank is a class in its top byte, and a depth below. Classes under 126 count failed attempts.
constexpr std::uint32_t deepest_rank = (1 << 24) - 1;
constexpr std::uint32_t redirected = 126U << 24;
constexpr std::uint32_t variant = 127U << 24;
constexpr std::uint32_t untried = 128U << 24;

std::uint32_t rank_of_depth(std::uint32_t depth) { return untried | std::min(depth, deepest_rank); }

std::uint32_t rank_of(const QueueEntry& entry) {
  if (entry.attempts > 0) return std::min(entry.failures(), 125U) << 24;
  const TrapState& trap_state = entry.trap_state;
  if (entry.revisit != Revisit::no) return rank_of_depth(entry.depth);
  if (trap_state.comes_next) return redirected;
  if (!trap_state.depth_first || entry.metadata.priority != 0) return rank_of_depth(entry.depth);
  return variant | (deepest_rank - std::min(trap_state.variants, deepest_rank));
}

auto place_of(const Lane& lane) { return std::tuple(lane.rank >= untried, -lane.priority, lane.rank); }

bool within(const Lane& lane, HostQueues::Reach reach) {
  return lane.rank < redirected || (reach && lane.rank <= rank_of_depth(*reach));
}

Key chunk_key(const HostRecord& host, const Lane& lane, std::uint32_t chunk) {
  return {std::uint64_t{static_cast<std::uint8_t>(lane.priority)} << 56 | host.id,
          std::uint64_t{lane.rank} << 32 | chunk};
}

std::string checked(std::optional<std::string> chunk, std::size_t offset, const HostRecord& host) {
  if (chunk && chunk->size() > offset) return std::move(*chunk);
  throw std::runtime_error("the store is damaged: part of the queue of " + host.name + " is missing");
}

bool is_free(const QueueEntry& entry) { return entry.lease == 0; }

}  // namespace

void HostQueues::push(HostRecord& host, const QueueEntry& entry) {
  const Lane wanted{.rank = rank_of(entry),
                    .not_before = entry.not_before,
                    .priority = entry.attempts == 0 ? entry.metadata.priority : std::int8_t{0}};
  auto lane = std::lower_bound(host.lanes.begin(), host.lanes.end(), wanted,
                               [](const Lane& a, const Lane& b) { return place_of(a) < place_of(b); });
  const bool fresh = lane == host.lanes.end() || place_of(*lane) != place_of(wanted);
  if (fresh) lane = host.lanes.insert(lane, wanted);

  scratch_.clear();
  Encoder(scratch_).framed(entry);
  const Key last = chunk_key(host, *lane, lane->end_chunk - 1);
  heads_.erase(last);
  if (fresh || !buffer_.extend(Table::queues, last, scratch_, chunk_bytes)) {
    buffer_.put(Table::queues, chunk_key(host, *lane, lane->end_chunk++), scratch_);
  }
  ++host.queued;
}

Time HostQueues::due(const HostRecord& host, Reach reach) {
  if (std::any_of(host.held.begin(), host.held.end(), is_free)) return {};
  Time earliest = never;
  for (const Lane& lane : host.lanes) {
    if (!within(lane, reach)) continue;
    earliest = std::min(earliest, lane.not_before);
    if (lane.rank >= untried) break;
  }
  return earliest;
}

HostQueues::Next HostQueues::next(HostRecord& host, Reach reach, Time now) {
  if (const auto held = std::find_if(host.held.begin(), host.held.end(), is_free); held != host.held.end()) {
    return {&*held};
  }
  for (std::size_t lane = 0; lane < host.lanes.size(); ++lane) {
    if (!within(host.lanes[lane], reach)) continue;
    if (auto entry = pop(host, lane, now)) {
      const bool first_try = entry->attempts == 0;
      return {&host.held.emplace_back(std::move(*entry)), first_try};
    }
  }
  return {};
}

HostQueues::Next HostQueues::take(HostRecord& host, bool secure, std::string_view target,
                                  std::uint32_t depth) {
  const Match wanted = [&](const QueueEntry& entry) {
    return entry.secure == secure && entry.target == target;
  };
  if (const auto held = std::ranges::find_if(host.held, wanted); held != host.held.end())
    return {is_free(*held) ? &*held : nullptr};
  for (const bool everywhere : {false, true}) {
    for (std::size_t index = 0; index < host.lanes.size(); ++index) {
      const Lane& lane = host.lanes[index];
      if (!everywhere && lane.rank >= untried && lane.rank != rank_of_depth(depth)) continue;
      if (const auto found = search(host, lane, wanted, everywhere ? SIZE_MAX : 4 * most_passed_over)) {
        QueueEntry& entry = host.held.emplace_back(remove(host, index, *found));
        return {&entry, entry.attempts == 0};
      }
    }
  }
  return {};
}

std::optional<HostQueues::Position> HostQueues::search(const HostRecord& host, const Lane& lane,
                                                       const Match& wanted, std::size_t most_entries) {
  QueueEntry entry;
  for (Position at{.chunk = lane.first_chunk}; at.chunk != lane.end_chunk; ++at.chunk) {
    at.start = at.chunk == lane.first_chunk ? lane.offset : 0;
    const std::string_view chunk = read_chunk(chunk_key(host, lane, at.chunk), at.start, host);
    for (; at.start < chunk.size(); at.start += at.length) {
      Decoder decoder(chunk.substr(at.start));
      decoder(entry);
      at.length = chunk.size() - at.start - decoder.remaining();
      if (wanted(entry)) return at;
      if (++at.ahead == most_entries) return {};
    }
  }
  return {};
}

// The head of the lane takes the entry's place, so no chunk is ever left empty.
QueueEntry HostQueues::remove(HostRecord& host, std::size_t lane, Position at) {
  for (; at.ahead > most_passed_over; --at.ahead) push(host, pop(host, lane, never).value());
  QueueEntry head = pop(host, lane, never).value();
  if (at.ahead == 0) return head;

  const Key key = chunk_key(host, host.lanes[lane], at.chunk);
  std::string chunk = read_chunk(key, at.start, host);
  QueueEntry entry;
  Decoder(std::string_view(chunk).substr(at.start))(entry);
  scratch_.clear();
  Encoder(scratch_).framed(head);
  heads_.erase(key);
  buffer_.put(Table::queues, key, std::move(chunk.replace(at.start, at.length, scratch_)));
  return entry;
}

std::optional<QueueEntry> HostQueues::pop(HostRecord& host, std::size_t index, Time now) {
  Lane& lane = host.lanes[index];
  if (lane.not_before > now) return {};
  const Key key = chunk_key(host, lane, lane.first_chunk);
  const std::string& chunk = read_chunk(key, lane.offset, host);

  QueueEntry entry;
  Decoder decoder(std::string_view(chunk).substr(lane.offset));
  decoder(entry);
  lane.not_before = entry.not_before;
  if (entry.not_before > now) return {};

  --host.queued;
  lane.offset = static_cast<std::uint32_t>(chunk.size() - decoder.remaining());
  if (decoder.remaining() == 0) {
    buffer_.erase(Table::queues, key);
    heads_.erase(key);
    lane.offset = 0;
    if (++lane.first_chunk == lane.end_chunk) host.lanes.erase(host.lanes.begin() + static_cast<long>(index));
  }
  return entry;
}

const std::string& HostQueues::read_chunk(Key key, std::size_t offset, const HostRecord& host) {
  if (const auto found = heads_.find(key); found != heads_.end()) return found->second;
  if (heads_.size() == most_heads) heads_.clear();
  return heads_.emplace(key, checked(buffer_.get(Table::queues, key), offset, host)).first->second;
}

const QueueEntry* HostQueues::held(const HostRecord& host, bool secure, std::string_view target) {
  const auto found = std::ranges::find_if(
      host.held, [&](const QueueEntry& entry) { return entry.secure == secure && entry.target == target; });
  return found != host.held.end() ? &*found : nullptr;
}

void HostQueues::for_each(const Store& store, const HostRecord& host,
                          const std::function<void(const QueueEntry&)>& visit) {
  for (const QueueEntry& entry : host.held) visit(entry);
  QueueEntry entry;
  for (const Lane& lane : host.lanes) {
    for (std::uint32_t number = lane.first_chunk; number != lane.end_chunk; ++number) {
      const std::size_t offset = number == lane.first_chunk ? lane.offset : 0;
      const std::string chunk =
          checked(store.get(Table::queues, chunk_key(host, lane, number)), offset, host);
      for (Decoder decoder(std::string_view(chunk).substr(offset)); decoder.remaining() > 0;) {
        decoder(entry);
        visit(entry);
      }
    }
  }
}

}  // namespace seine
