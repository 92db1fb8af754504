// What docs/reference/limits.md lists for the Redis protocol.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace seine::resp {

constexpr std::uint32_t database_count = 16;
constexpr std::size_t longest_key = 4096;

struct RequestLimits {
  std::size_t bytes = 64 << 20;  // of a request, and again of a transaction and of its reply
  std::size_t arguments = 1 << 20;
  std::size_t line_bytes = 64 << 10;  // of a request that is typed as a line
  const char* subject = "a request";  // of a refusal
};
// Until a client has shown the token.
constexpr RequestLimits unauthenticated_limits{16 << 10, 10, 16 << 10,
                                               "before AUTH with the token, a request"};

struct ServerLimits {
  RequestLimits request;
  std::size_t connections = 1000;
  // A client is not read from while so much waits for it. Many send a whole pipeline before they read.
  std::size_t unsent_bytes = 16 << 20;
  // For all clients together. Past it, the one that holds the most is closed.
  std::size_t buffer_bytes = 512 << 20;
  std::chrono::milliseconds idle = std::chrono::hours(1);
  // In the middle of a request, with replies unread, or without having shown the token.
  std::chrono::milliseconds stalled = std::chrono::seconds(30);
};

struct StoreLimits {
  std::uint64_t filters = 10'000;
  std::uint64_t memory = std::uint64_t{4} << 30;
  std::uint64_t disk_reserve = 0;
  // Snapshots replace the log once it is longer than this, and than the filters that it has changed.
  std::uint64_t log_bytes = 64 << 20;
};

}  // namespace seine::resp
