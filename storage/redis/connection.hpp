#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "storage/redis/tls_session.hpp"
#include "storage/store.hpp"

struct redisContext;

namespace seine {

struct RedisReply {
  enum class Kind : std::uint8_t { nil, value, error };

  Kind kind = Kind::nil;
  std::int64_t number = 0;
  std::string text;  // also of an error
  std::vector<RedisReply> items;

  bool is_nil() const { return kind == Kind::nil; }
  bool is_error() const { return kind == Kind::error; }
};

// A blocking connection to one server, for one thread at a time.
// Each method throws StoreUnavailable if the server does not answer in time. The connection is then useless.
class RedisConnection {
 public:
  // Logs in. Throws std::runtime_error if that is refused, or if the server is no safe place for a crawl.
  RedisConnection(const RedisServer&, const RedisAddress& login);

  // Commands gather until the next `receive`.
  void send(std::span<const std::string_view> words);
  RedisReply receive();
  RedisReply ask(std::initializer_list<std::string_view> words);

  // A field of INFO, as it was when the connection was made. Empty if the server has none of that name.
  std::string info(std::string_view name) const;

 private:
  void log_in(const RedisAddress&);
  [[noreturn]] void fail() const;

  std::string name_;
  std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
  std::optional<RedisTlsSession> tls_;  // then hiredis only formats and parses
  std::string unsent_;
  std::string info_;
};

}  // namespace seine
