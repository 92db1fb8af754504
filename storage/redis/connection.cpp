#include "storage/redis/connection.hpp"

#include <hiredis/hiredis.h>

#include <cerrno>
#include <cstdlib>
#include <new>
#include <stdexcept>

namespace seine {
namespace {

// Short, since a partition's lease has to be renewed on the other shards meanwhile.
constexpr timeval connect_timeout{1, 0};
constexpr timeval reply_timeout{3, 0};

// hiredis zeroes the members that a reply's type does not use, and lets replies nest only a few levels deep.
RedisReply converted(const redisReply& reply) {  // NOLINT(misc-no-recursion)
  if (reply.type == REDIS_REPLY_NIL) return {};
  RedisReply copy{reply.type == REDIS_REPLY_ERROR ? RedisReply::Kind::error : RedisReply::Kind::value,
                  reply.integer, std::string(reply.str, reply.str + reply.len)};
  copy.items.reserve(reply.elements);
  for (const redisReply* item : std::span(reply.element, reply.elements))
    copy.items.push_back(converted(*item));
  return copy;
}

}  // namespace

RedisConnection::RedisConnection(const RedisServer& server, const RedisAddress& login)
    : name_("Redis at " + server.text()),
      context_(redisConnectWithTimeout(server.host.c_str(), server.port, connect_timeout), redisFree) {
  if (!context_) throw std::bad_alloc();
  if (context_->err != 0 || redisSetTimeout(context_.get(), reply_timeout) != REDIS_OK) fail();
  if (login.tls) tls_.emplace(context_->fd, server, login);
  log_in(login);

  if (const std::string policy = info("maxmemory_policy"); policy.starts_with("allkeys")) {
    throw std::runtime_error(name_ + " has maxmemory-policy " + policy +
                             ", which can evict parts of the crawl. Set it to noeviction");
  }
  if (std::strtol(info("redis_version").c_str(), nullptr, 10) < 6)
    throw std::runtime_error(name_ + " is too old. A crawl requires Redis 6 or later, or Valkey");
}

void RedisConnection::log_in(const RedisAddress& login) {
  const auto require = [&](RedisReply reply) {
    if (!reply.is_error()) return reply;
    const std::string& why = reply.text;
    if (why.starts_with("BUSY") || why.starts_with("LOADING") || why.starts_with("ERR max number of clients"))
      throw StoreUnavailable(name_ + " replied: " + why);
    if (why.starts_with("NOAUTH"))
      throw std::runtime_error(name_ + " requires a password. Set SEINE_CLUSTER_PASSWORD");
    throw std::runtime_error(name_ + " replied: " + why);
  };
  if (!login.password.empty())
    require(login.user.empty() ? ask({"AUTH", login.password}) : ask({"AUTH", login.user, login.password}));
  if (login.database != 0) require(ask({"SELECT", std::to_string(login.database)}));
  info_ = require(ask({"INFO"})).text;
}

void RedisConnection::send(std::span<const std::string_view> words) {
  std::vector<const char*> starts;
  std::vector<std::size_t> lengths;
  starts.reserve(words.size());
  lengths.reserve(words.size());
  for (const std::string_view word : words) {
    starts.push_back(word.empty() ? "" : word.data());
    lengths.push_back(word.size());
  }
  char* command = nullptr;
  const auto length =
      redisFormatCommandArgv(&command, static_cast<int>(words.size()), starts.data(), lengths.data());
  if (length < 0) throw std::bad_alloc();
  const std::unique_ptr<char, decltype(&redisFreeCommand)> owned(command, redisFreeCommand);
  if (tls_) {
    unsent_.append(command, length);
  } else if (redisAppendFormattedCommand(context_.get(), command, length) != REDIS_OK) {
    fail();
  }
}

RedisReply RedisConnection::receive() {
  void* raw = nullptr;
  if (tls_) {
    tls_->write(std::exchange(unsent_, {}));
    for (std::array<char, 16 << 10> piece;
         redisGetReplyFromReader(context_.get(), &raw) == REDIS_OK && raw == nullptr;)
      redisReaderFeed(context_->reader, piece.data(), tls_->read_some(piece));
  } else {
    redisGetReply(context_.get(), &raw);
  }
  if (raw == nullptr) fail();
  const std::unique_ptr<void, decltype(&freeReplyObject)> reply(raw, freeReplyObject);
  return converted(*static_cast<const redisReply*>(raw));
}

RedisReply RedisConnection::ask(std::initializer_list<std::string_view> words) {
  send(words);
  return receive();
}

std::string RedisConnection::info(std::string_view name) const {
  const std::size_t line = info_.find('\n' + std::string(name) + ':');
  if (line == std::string::npos) return {};
  const std::size_t start = line + name.size() + 2;
  return info_.substr(start, info_.find('\r', start) - start);
}

void RedisConnection::fail() const {
  const bool timed_out = context_->err == REDIS_ERR_IO && errno == EAGAIN;
  throw StoreUnavailable(name_ + " is not responding" +
                         (timed_out ? "" : std::string(": ") + context_->errstr));
}

}  // namespace seine
