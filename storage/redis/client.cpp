#include "storage/redis/client.hpp"

#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/hex.hpp>
#include <boost/crc.hpp>
#include <stdexcept>
#include <thread>

namespace seine {
namespace {

using namespace std::chrono_literals;

constexpr int most_redirects = 5;
constexpr auto first_back_off = 25ms;
constexpr auto longest_back_off = 500ms;

// Redis 6 wraps an error that a script meets, so its code is not always at the start.
bool has_code(const std::string& error, const std::string& code) {
  return error.starts_with(code + ' ') || error.find('-' + code + ' ') != std::string::npos;
}

bool is_transient(const std::string& error) {
  constexpr std::array codes = {"LOADING", "BUSY",       "CLUSTERDOWN", "TRYAGAIN", "MASTERDOWN", "READONLY",
                                "OOM",     "NOREPLICAS", "MISCONF",     "MOVED",    "ASK"};
  return std::any_of(codes.begin(), codes.end(), [&](const char* code) { return has_code(error, code); });
}

std::string error_message(const RedisServer& server, const std::string& error) {
  return "Redis at " + server.text() + (has_code(error, "OOM") ? " is full" : " replied: " + error);
}

// A server that does not know its own name leaves it out.
RedisServer server_named(const std::string& host, std::int64_t port, const RedisServer& asked) {
  return {host.empty() ? asked.host : host, static_cast<std::uint16_t>(port)};
}

}  // namespace

RedisScript::RedisScript(std::string lua) : source(std::move(lua)) {
  std::array<unsigned char, SHA_DIGEST_LENGTH> bytes{};
  SHA1(reinterpret_cast<const unsigned char*>(source.data()), source.size(), bytes.data());
  boost::algorithm::hex_lower(bytes, std::back_inserter(digest));
}

RedisWaiting wait_at_most(std::chrono::milliseconds longest) {
  return [longest](const std::string& why, std::chrono::milliseconds so_far) {
    if (so_far >= longest) throw StoreUnavailable(why);
  };
}

// https://redis.io/docs/latest/operate/oss_and_stack/reference/cluster-spec/#hash-tags
std::uint16_t slot_of(std::string_view key) {
  const std::size_t open = key.find('{');
  const std::size_t close = key.find('}', open);
  if (close != std::string_view::npos && close > open + 1) key = key.substr(open + 1, close - open - 1);
  boost::crc_optimal<16, 0x1021> xmodem;
  xmodem.process_bytes(key.data(), key.size());
  return xmodem.checksum() % 16384;
}

struct RedisClient::PendingCall {
  const RedisCall& call;
  RedisReply& reply;
  RedisServer server;
  bool asking = false;       // its slot is on the way to `server`
  bool with_source = false;  // the server has lost the script
  bool again = true;

  void send(RedisConnection& connection) const {
    if (asking) connection.send(std::array<std::string_view, 1>{"ASKING"});
    if (call.script == nullptr)
      return connection.send(std::vector<std::string_view>(call.args.begin(), call.args.end()));
    const std::string key_count = std::to_string(call.keys.size());
    std::vector<std::string_view> words = {
        with_source ? "EVAL" : "EVALSHA", with_source ? call.script->source : call.script->digest, key_count};
    words.insert(words.end(), call.keys.begin(), call.keys.end());
    words.insert(words.end(), call.args.begin(), call.args.end());
    connection.send(words);
  }
};

RedisClient::RedisClient(RedisAddress address) : address_(std::move(address)), slots_{{0, address_.server}} {
  auto connection = acquire(address_.server);
  is_cluster_ = connection->info("cluster_enabled") == "1";
  has_append_only_file_ = connection->info("aof_enabled") == "1";
  release(address_.server, std::move(connection));
  if (is_cluster_) refresh_slots();
}

RedisReply RedisClient::run(const RedisCall& call, const RedisWaiting& waiting) {
  return std::move(run({&call, 1}, waiting).front());
}

std::vector<RedisReply> RedisClient::run(std::span<const RedisCall> calls, const RedisWaiting& waiting) {
  const auto start = SteadyClock::now();
  std::vector<RedisReply> replies = try_once(calls);
  for (auto pause = first_back_off;; pause = std::min(2 * pause, longest_back_off)) {
    const auto failed = std::ranges::find_if(replies, &RedisReply::is_error);
    if (failed == replies.end()) return replies;
    waiting(failed->text, std::chrono::ceil<std::chrono::milliseconds>(SteadyClock::now() - start));
    std::this_thread::sleep_for(pause);
    send_unanswered(calls, replies);
  }
}

std::vector<RedisReply> RedisClient::try_once(std::span<const RedisCall> calls) {
  std::vector<RedisReply> replies(calls.size(), {RedisReply::Kind::error});
  send_unanswered(calls, replies);
  return replies;
}

void RedisClient::send_unanswered(std::span<const RedisCall> calls, std::span<RedisReply> replies) {
  if (slots_are_stale_.exchange(false) && is_cluster_) refresh_slots();
  std::vector<PendingCall> pending_calls;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    if (replies[i].is_error()) pending_calls.push_back({calls[i], replies[i], server_of(calls[i])});
  }
  for (int hop = 0; hop < most_redirects; ++hop) {
    std::map<RedisServer, std::vector<PendingCall*>> by_server;
    for (PendingCall& pending : pending_calls) {
      if (std::exchange(pending.again, false)) by_server[pending.server].push_back(&pending);
    }
    for (const auto& [server, its] : by_server) exchange(server, its);
  }
}

void RedisClient::exchange(const RedisServer& server, std::span<PendingCall* const> pending_calls) {
  std::size_t answered = 0;
  try {
    auto connection = acquire(server);
    for (const PendingCall* pending : pending_calls) pending->send(*connection);
    bool demoted = false;
    for (; answered < pending_calls.size(); ++answered) {
      PendingCall& pending = *pending_calls[answered];
      if (pending.asking) connection->receive();
      pending.reply = connection->receive();
      if (!pending.reply.is_error()) continue;
      std::string& error = pending.reply.text;
      demoted |= has_code(error, "READONLY");
      pending.again = redirect(pending, server);
      const bool fatal = !pending.again && !is_transient(error);
      error = error_message(server, error);
      if (fatal) throw std::runtime_error(error);
    }
    // The host name of a server that is now a replica may resolve to the new master, so connect again.
    if (demoted) {
      ++moves_;
    } else {
      release(server, std::move(connection));
    }
  } catch (const StoreUnavailable& error) {
    for (PendingCall* pending : pending_calls.subspan(answered))
      pending->reply = {RedisReply::Kind::error, 0, error.what()};
    ++moves_;
    slots_are_stale_ = true;
    const std::scoped_lock lock(mutex_);
    pools_[server].idle.clear();
  }
}

// "MOVED 3999 192.0.2.1:6381", and the same with ASK.
bool RedisClient::redirect(PendingCall& pending, const RedisServer& asked) {
  const std::string& error = pending.reply.text;
  if (error.starts_with("NOSCRIPT ")) return pending.with_source = true;
  const bool moved = error.starts_with("MOVED ");
  if (!moved && !error.starts_with("ASK ")) {
    if (error.starts_with("CLUSTERDOWN ")) slots_are_stale_ = true;
    return false;
  }
  const std::size_t start = error.rfind(' ') + 1;
  const std::size_t colon = error.rfind(':');
  pending.server =
      server_named(error.substr(start, colon - start), std::stoi(error.substr(colon + 1)), asked);
  pending.asking = !moved;
  if (moved) slots_are_stale_ = true;
  ++moves_;
  return true;
}

std::unique_ptr<RedisConnection> RedisClient::acquire(const RedisServer& server) {
  std::unique_lock lock(mutex_);
  Pool& pool = pools_[server];
  if (!pool.idle.empty()) {
    auto connection = std::move(pool.idle.back());
    pool.idle.pop_back();
    return connection;
  }
  if (SteadyClock::now() < pool.next_try) throw StoreUnavailable(pool.failure);
  lock.unlock();
  try {
    return std::make_unique<RedisConnection>(server, address_);
  } catch (const StoreUnavailable& error) {
    lock.lock();
    pool.failure = error.what();
    pool.back_off = std::clamp(2 * pool.back_off, first_back_off, longest_back_off);
    pool.next_try = SteadyClock::now() + pool.back_off;
    throw;
  }
}

void RedisClient::release(const RedisServer& server, std::unique_ptr<RedisConnection> connection) {
  const std::scoped_lock lock(mutex_);
  Pool& pool = pools_[server];
  pool.back_off = {};
  pool.idle.push_back(std::move(connection));
}

RedisServer RedisClient::server_of(const RedisCall& call) {
  if (!is_cluster_) return address_.server;
  const std::scoped_lock lock(mutex_);
  return std::prev(slots_.upper_bound(slot_of(call.keys.front())))->second;
}

// Asks one server, and a different one each time: any may be gone, or be out of date.
void RedisClient::refresh_slots() {
  std::unique_lock lock(mutex_);
  const RedisServer server =
      std::next(pools_.begin(), static_cast<long>(next_to_ask_++ % pools_.size()))->first;
  lock.unlock();
  RedisReply ranges;
  try {
    auto connection = acquire(server);
    ranges = connection->ask({"CLUSTER", "SLOTS"});
    release(server, std::move(connection));
  } catch (const StoreUnavailable&) {
    slots_are_stale_ = true;
  }
  if (ranges.is_error() && !is_transient(ranges.text))
    throw std::runtime_error(error_message(server, ranges.text));
  if (ranges.items.empty()) return;

  // A range is its first slot, its last, its master, and its replicas.
  std::map<std::uint16_t, RedisServer> slots{{0, server}};
  lock.lock();
  for (const RedisReply& range : ranges.items) {
    for (std::size_t i = 2; i < range.items.size(); ++i) {
      const std::vector<RedisReply>& node = range.items[i].items;
      const RedisServer named = server_named(node.at(0).text, node.at(1).number, server);
      pools_.try_emplace(named);
      if (i == 2) slots[static_cast<std::uint16_t>(range.items[0].number)] = named;
    }
  }
  if (slots != slots_) ++moves_;
  slots_ = std::move(slots);
}

}  // namespace seine
