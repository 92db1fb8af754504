#pragma once

#include <memory>
#include <span>

#include "storage/redis/address.hpp"

struct ssl_st;

namespace seine {

// TLS on a blocking socket to Redis, which Debian's hiredis cannot do itself.
class RedisTlsSession {
 public:
  // Shakes hands. Throws std::runtime_error if a file is unusable or either side refuses the other's
  // certificate, and StoreUnavailable if the server does not answer. The other two throw likewise.
  RedisTlsSession(int socket, const RedisServer&, const RedisAddress& login);

  void write(std::string_view);
  std::size_t read_some(std::span<char>);

 private:
  [[noreturn]] void fail() const;

  std::string name_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> ssl_;
};

}  // namespace seine
