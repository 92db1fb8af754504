// What a server asks of the partitions, wherever they are. A call holds its arguments and gathers its
// results, and travels between nodes as it stands. Running one twice does no harm.
//
// The order of `Call` and of each `fields` is what nodes send each other: add at the end only.
#pragma once

#include <variant>

#include "frontier/runtime/runtime.hpp"

namespace seine {

// What only the program around a runtime knows.
struct NodeHooks {
  std::function<bool()> gives_leases = [] { return true; };
  std::function<bool()> is_paused = [] { return false; };
  std::function<void(bool)> pause = [](bool) {};
  std::function<std::string()> address = [] { return std::string(); };  // of its URLFrontier service
};

struct CallContext {
  Runtime& runtime;
  const NodeHooks& hooks;
};

// A call with `run(context)` is for a whole node, and one with `run(context, partition)` for partitions.
// One that `changes` something returns once that is durable. One that `is_done` visits nothing more.
namespace calls {

struct Offer {
  static constexpr bool changes = true;
  std::vector<MessageUrl> seeds;
  std::vector<Verdict> verdicts;

  void run(const CallContext&, Partition&);
  void fields(auto& io) { io(seeds, verdicts); }
};

struct LeasedUrl {
  std::uint64_t id = 0;
  std::string url;
  std::uint32_t depth = 0;
  UrlMetadata metadata;

  void fields(auto& io) { io(id, url, depth, metadata); }
};

struct TakeLeases {
  Duration lifetime{};
  std::uint64_t most = 0;
  std::uint64_t room = 0;  // bytes of URLs and metadata
  std::vector<LeasedUrl> leases;
  Time ask_again = never;
  bool finished = true;
  bool any_out = false;

  void run(const CallContext&);
  bool is_done() const { return !leases.empty() && (leases.size() >= most || room == 0); }
  void fields(auto& io) { io(lifetime, most, room, leases, ask_again, finished, any_out); }
};

struct Completion {
  std::uint64_t lease = 0;
  Outcome outcome;
  std::string location;  // as the client gave it
  std::vector<MessageUrl> links;
  bool taken = false;

  void fields(auto& io) { io(lease, outcome, location, links, taken); }
};

struct Complete {
  static constexpr bool changes = true;
  std::vector<Completion> completions;

  void run(const CallContext&, Partition&);
  void fields(auto& io) { io(completions); }
};

struct Extend {
  Duration lifetime{};
  std::vector<std::uint64_t> leases;  // each becomes 0 if it is not out any more

  void run(const CallContext&, Partition&);
  void fields(auto& io) { io(lifetime, leases); }
};

// Of a host or a client's queue.
struct ConfigureQueue {
  enum class Setting : std::uint8_t { delay, pause, block, limit, failures, all };
  static constexpr bool changes = true;
  std::string key;  // empty for the default delay of a client's queues
  Setting setting = Setting::delay;
  QueueSettings value;

  void run(const CallContext&, Partition&);
  void fields(auto& io) { io(key, setting, value.delay, value.paused, value.blocked_until, value.limit); }
};

// Takes some of the unfinished URLs off a queue. A host's are dropped, and a client's are deleted.
struct EmptyQueue {
  static constexpr bool changes = true;
  std::string key;
  std::uint64_t removed = 0;
  bool has_more = false;

  void run(const CallContext&, Partition&);
  void fields(auto& io) { io(key, removed, has_more); }
};

struct Requeue {
  static constexpr bool changes = true;
  std::vector<Key> urls;
  std::uint64_t queued = 0;

  void run(const CallContext&, Partition&);
  void fields(auto& io) { io(urls, queued); }
};

struct ChangeExclude {
  static constexpr bool changes = true;
  std::string pattern;
  bool adds = false;
  Time time;

  void run(const CallContext&, Partition&);
  void fields(auto& io) { io(pattern, adds, time); }
};

// Asks each node about itself, after pausing or resuming it if that is wanted.
struct NodeState {
  enum class Change : std::uint8_t { none, pause, resume };
  Change change = Change::none;
  std::uint64_t paused = 0;
  std::vector<std::string> addresses;  // one for each node

  void run(const CallContext&);
  void fields(auto& io) { io(change, paused, addresses); }
};

// The rest are for a crawl whose clients choose the queues.

struct PutUrls {
  static constexpr bool changes = true;
  std::vector<ClientUrl> urls;

  void run(const CallContext&, Partition&);
  void fields(auto& io) { io(urls); }
};

struct GetUrls {
  ClientLeases wanted;

  void run(const CallContext&, Partition&);
  bool is_done() const { return wanted.is_full(); }
  void fields(auto& io) { io(wanted); }
};

// Deletes those of the URLs that are still in this queue, if one is named, and as old.
struct DeleteUrls {
  static constexpr bool changes = true;
  std::vector<Key> urls;
  std::string key;
  Time created_until;
  std::uint64_t deleted = 0;

  void run(const CallContext&, Partition&);
  void fields(auto& io) { io(urls, key, created_until, deleted); }
};

struct CountUrls {
  std::string key;  // empty for all queues
  QueueCounts counts;

  void run(const CallContext&, Partition&);
  void fields(auto& io) { io(key, counts); }
};

}  // namespace calls

using Call =
    std::variant<calls::Offer, calls::TakeLeases, calls::Complete, calls::Extend, calls::ConfigureQueue,
                 calls::EmptyQueue, calls::Requeue, calls::ChangeExclude, calls::NodeState, calls::PutUrls,
                 calls::GetUrls, calls::DeleteUrls, calls::CountUrls>;

}  // namespace seine
