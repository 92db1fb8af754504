// Runs scripts on a Redis that is one server or a Cluster.
//
// A call whose reply is lost is sent again, so running a script twice must do no harm.
// Any thread may call any method; each takes connections of its own from a pool.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <span>

#include "storage/redis/connection.hpp"

namespace seine {

struct RedisScript {
  explicit RedisScript(std::string lua);

  std::string source;
  std::string digest;
};

struct RedisCall {
  const RedisScript* script = nullptr;  // null: `args` are a whole command, which `keys` only route
  std::vector<std::string> keys;        // at least one, and all with one hash tag
  std::vector<std::string> args;
};

// Told why and for how long a call has gone unanswered, before each further try. It throws to give up.
using RedisWaiting = std::function<void(const std::string& why, std::chrono::milliseconds so_far)>;
// Gives up with StoreUnavailable.
RedisWaiting wait_at_most(std::chrono::milliseconds);

// The slot of a Redis Cluster that a key lies in.
std::uint16_t slot_of(std::string_view key);

class RedisClient {
 public:
  // Throws StoreUnavailable if the server is away, and whatever RedisConnection throws.
  explicit RedisClient(RedisAddress);

  // One pipeline for each server. A reply is an error only if its call may succeed later: any other
  // error throws std::runtime_error.
  std::vector<RedisReply> try_once(std::span<const RedisCall>);
  // Tries until no reply is an error.
  std::vector<RedisReply> run(std::span<const RedisCall>, const RedisWaiting&);
  RedisReply run(const RedisCall&, const RedisWaiting&);

  const RedisAddress& address() const { return address_; }
  bool has_append_only_file() const { return has_append_only_file_; }
  // Rises whenever a key may have come to lie in another process, where no cursor of a scan is good.
  std::uint64_t moves() const { return moves_; }

 private:
  using SteadyClock = std::chrono::steady_clock;
  struct PendingCall;
  struct Pool {
    std::vector<std::unique_ptr<RedisConnection>> idle;
    // After a failure to connect.
    std::string failure;
    SteadyClock::time_point next_try;
    std::chrono::milliseconds back_off{};
  };

  // Sends each call whose reply is an error, and replaces that reply.
  void send_unanswered(std::span<const RedisCall>, std::span<RedisReply>);
  void exchange(const RedisServer&, std::span<PendingCall* const>);
  bool redirect(PendingCall&, const RedisServer& asked);
  std::unique_ptr<RedisConnection> acquire(const RedisServer&);
  void release(const RedisServer&, std::unique_ptr<RedisConnection>);
  RedisServer server_of(const RedisCall&);
  void refresh_slots();

  const RedisAddress address_;
  bool is_cluster_ = false;
  bool has_append_only_file_ = false;
  std::atomic<std::uint64_t> moves_ = 0;
  std::atomic<bool> slots_are_stale_ = false;

  std::mutex mutex_;                            // guards this block, and is never held over I/O
  std::map<RedisServer, Pool> pools_;           // of every server ever heard of
  std::map<std::uint16_t, RedisServer> slots_;  // by the first slot of each range
  std::size_t next_to_ask_ = 0;
};

}  // namespace seine
