#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace seine {

struct RedisServer {
  std::string host;
  std::uint16_t port = 6379;

  std::string text() const;
  friend auto operator<=>(const RedisServer&, const RedisServer&) = default;  // NOLINT(modernize-use-nullptr)
};

// One server, which names the others if it is part of a Redis Cluster, and how to log in to them.
struct RedisAddress {
  RedisServer server;
  std::string user;
  std::string password;
  std::uint32_t database = 0;
  bool tls = false;
  // PEM files. Without the first the system's authorities are trusted, and the others identify this client.
  std::string ca_file;
  std::string certificate_file;
  std::string key_file;

  // redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], or the same with rediss and a query that names those
  // files as redis-py does.
  // Throws std::invalid_argument, whose message never repeats the password.
  static RedisAddress parse(std::string_view url);
  // The same form, without the password.
  std::string url() const;
};

}  // namespace seine
