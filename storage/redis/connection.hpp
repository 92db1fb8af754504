#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "storage/redis/address.hpp"
#include "storage/redis/reply.hpp"

struct redisContext;

namespace seine {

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

  // A figure of INFO, as it was when the connection was made. Empty if the server has none of that name.
  std::string info(std::string_view name) const;

 private:
  struct Free {
    void operator()(redisContext*) const;
  };

  void log_in(const RedisAddress&);
  [[noreturn]] void fail() const;

  std::string name_;
  std::unique_ptr<redisContext, Free> context_;
  std::string info_;
};

}  // namespace seine
