#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "storage/store.hpp"

namespace seine {

// The Redis keys of one crawl. docs/internals/cluster.md says what each holds.
// The braces are a hash tag: Redis Cluster keeps the keys that share one on one shard.
struct RedisKeys {
  std::string crawl;  // its name

  std::string shared(std::string_view what) const { return "seine:{" + crawl + ":all}:" + std::string(what); }
  std::string of(std::uint32_t partition, std::string_view what) const {
    return "seine:{" + crawl + ':' + std::to_string(partition) + "}:" + std::string(what);
  }
  std::string of(std::uint32_t partition, Table table) const {
    constexpr std::array<std::string_view, table_count> names = {
        "urls", "queues",   "hosts",    "domains", "robots", "line",     "active", "scope",
        "log",  "refusals", "settings", "outbox",  "inbox",  "sitemaps", "leases", "outlinks"};
    return of(partition, names[static_cast<std::size_t>(table)]);
  }
};

// Lua that sets `now` to the server's time in microseconds, which a Lua number holds exactly.
// Lua's own conversion to text would round it.
constexpr const char* lua_clock = R"(
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]
local function digits(number) return string.format('%.0f', number) end
)";

}  // namespace seine
