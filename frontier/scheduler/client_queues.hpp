// Queues whose keys, times and contents the client decides, as in URLFrontier's interface. A partition that
// has these has no others. No rule applies, and a URL is the text that was sent. The caller locks.
//
// 1. A URL's record has its text, its key, its metadata and its time. Its entry has only its fingerprint.
// 2. An unfinished URL is either in its queue's lanes or in the table of leases. So a lease outlasts a
// restart, and
//    a partition's move to another server.
// 3. A queue that may have a URL to give is in the backlog, so the queues take turns. One that has to wait
//    sleeps. A lease therefore costs the same however many queues there are.
#pragma once

#include <set>

#include "frontier/queue/url_lifecycle.hpp"

namespace seine {

enum class Ack : std::uint8_t { ok, skipped, failed };

struct ClientUrl {
  static constexpr std::size_t longest_url = 64 << 10;
  static constexpr std::size_t longest_key = 255;
  static constexpr std::size_t longest_metadata = 1 << 20;

  std::string url;
  std::string key;       // empty: the queue that has the URL, or else that of its host's name
  std::string metadata;  // any bytes
  bool known = false;    // it replaces what is stored. A URL that is only discovered does not
  Time due;              // of a known one; zero if it is completed
  Time created;
  Ack ack = Ack::failed;

  static ClientUrl of(UrlRecord);
  // Empty if it has none, and its URL has no host.
  std::string key_or_host() const;

  void fields(auto& io) { io(url, key, metadata, known, due, created, ack); }
};

// What a client asks for, and has been given so far.
struct ClientLeases {
  std::string key;  // empty for any queue
  std::uint64_t per_queue = 0;
  Duration lifetime{};
  // What is left to give.
  std::uint64_t queues = 0;
  std::uint64_t room = 0;  // bytes
  std::vector<ClientUrl> urls;

  bool is_full() const { return queues == 0 || room == 0; }
  void fields(auto& io) { io(key, per_queue, lifetime, queues, room, urls); }
};

struct QueueCounts {
  std::uint64_t unfinished = 0;
  std::uint64_t leased = 0;  // some of those
  std::uint64_t completed = 0;
  std::uint64_t queues = 0;
  std::uint64_t active_queues = 0;

  void fields(auto& io) { io(unfinished, leased, completed, queues, active_queues); }
};

class ClientQueues {
 public:
  ClientQueues(const FrontierOptions&, const Store&, Manifest&, WriteBuffer&, HostTable&, UrlQueues&,
               Time now);

  // False, and it is counted as invalid, if it is past a limit or has no key.
  bool check(ClientUrl&);
  // Sets its ack. `stored` is its record. `is_new` says that it has never had one.
  void put(ClientUrl&, Key fingerprint, const std::optional<std::string>& stored, bool is_new, Time now);

  void lease(ClientLeases&, Time now);

  // Makes the queue if there is none.
  void configure(std::string_view key, const std::function<void(QueueSettings&)>& change, Time now);
  void set_default_delay(std::optional<Duration>);

  void erase(Key fingerprint, const UrlRecord&, Time now);
  // Erases up to so many of a queue's unfinished URLs, and returns how many.
  std::size_t erase_unfinished(std::string_view key, std::size_t most, Time now);

  // Adds those of one queue, or with an empty key those of all.
  void count(std::string_view key, QueueCounts&, Time now);

 private:
  struct ActiveLease {
    Key queue;
    std::uint32_t generation = 0;
    Time deadline;

    void fields(auto& io) { io(queue, generation, deadline); }
  };

  // Runs `work`, and then brings the totals and the queue's place up to date.
  template <class Work>
  void change(Host&, Time now, const Work&);
  void place(Host&, Time now);
  Time ready_at(const HostRecord&) const;
  static std::uint64_t allowance(const HostRecord&);
  bool serve(Host&, ClientLeases&, Time now);
  void take_out(Key fingerprint, const UrlRecord&, Time now);
  void end_lease(Host&, Key fingerprint);
  void give_back(Key fingerprint, Time now);
  void expire(Time now);

  const FrontierOptions& options_;
  Manifest& manifest_;
  WriteBuffer& buffer_;
  HostTable& hosts_;
  UrlQueues& queues_;
  boost::unordered_flat_map<Key, ActiveLease> leases_;  // by the URL's fingerprint
  std::set<std::pair<Time, Key>> deadlines_;
};

}  // namespace seine
