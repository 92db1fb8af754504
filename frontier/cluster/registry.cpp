#include "frontier/cluster/registry.hpp"

#include <algorithm>

#include "storage/codec.hpp"

namespace seine {
namespace {

std::string list_field(Key digest) {
  return "list:" + std::to_string(digest.high) + '-' + std::to_string(digest.low);
}

}  // namespace

std::optional<CrawlRecord> ClusterRegistry::open(const std::optional<CrawlRecord>& proposed) {
  // Redis does not undo a script that fails half way. So each command that a commit or a delivery writes
  // with is tried here, where it does no harm to learn that this user may not run it.
  static const RedisScript script(R"(
if ARGV[1] then
  redis.call('XDEL', KEYS[2], redis.call('XADD', KEYS[2], '*', 'trial', ''))
  redis.call('HDEL', KEYS[1], 'trial')
  redis.call('ZADD', KEYS[3], 0, '')
  redis.call('ZREMRANGEBYLEX', KEYS[3], '-', '+')
  if not redis.call('HGET', KEYS[1], 'record') then redis.call('HSET', KEYS[1], 'record', ARGV[1], 'seed', ARGV[2]) end
  redis.call('HSET', KEYS[1], 'trial', '')
end
return redis.call('HGET', KEYS[1], 'record'))");
  RedisCall call{&script, {keys_.shared("crawl"), keys_.shared("trial"), keys_.shared("trial-set")}, {}};
  if (proposed) call.args = {encode(*proposed), std::to_string(proposed->seed)};
  const RedisReply reply = run(call);
  if (reply.is_nil()) return {};

  std::uint32_t version = 0;
  Decoder(reply.text)(version);
  if (version > cluster_format_version) {
    throw std::runtime_error("the crawl " + keys_.crawl + " has format " + std::to_string(version) +
                             ", but this version of seine reads only up to " +
                             std::to_string(cluster_format_version) + ". Use a newer release");
  }
  auto record = decode<CrawlRecord>(reply.text);
  seed_ = std::to_string(record.seed);
  return record;
}

MemberList ClusterRegistry::members() const { return announce({}, {}); }

MemberList ClusterRegistry::announce(const NodeRecord& node, Duration time) const {
  // A node's field holds the end of its time, a space, and its record.
  static const RedisScript script(std::string(lua_clock) + R"(
if redis.call('HGET', KEYS[1], 'seed') ~= ARGV[1] then return false end
local writing = ARGV[2] ~= ''
if writing then redis.call('HSET', KEYS[2], ARGV[2], digits(now + ARGV[3]) .. ' ' .. ARGV[4]) end
local reply = {now, redis.call('LLEN', KEYS[3]), redis.call('HEXISTS', KEYS[1], 'unfinished')}
local nodes = redis.call('HGETALL', KEYS[2])
for i = 1, #nodes, 2 do
  local space = nodes[i + 1]:find(' ', 1, true)
  if tonumber(nodes[i + 1]:sub(1, space - 1)) > now then
    reply[#reply + 1] = nodes[i + 1]:sub(space + 1)
  elseif writing then
    redis.call('HDEL', KEYS[2], nodes[i])
  end
end
return reply)");
  const RedisReply reply = run({&script,
                                {keys_.shared("crawl"), keys_.shared("nodes"), keys_.shared("scope")},
                                {seed_, node.id, std::to_string(time.count()), encode(node)}});
  if (reply.is_nil()) {
    throw std::runtime_error("Redis no longer has the crawl " + keys_.crawl +
                             ". Its keys were deleted, or Redis restarted without its data");
  }
  MemberList members{Time(Duration(reply.items.at(0).number)),
                     {},
                     static_cast<std::uint64_t>(reply.items.at(1).number),
                     reply.items.at(2).number != 0};
  for (std::size_t i = 3; i < reply.items.size(); ++i)
    members.nodes.push_back(decode<NodeRecord>(reply.items[i].text));
  std::sort(members.nodes.begin(), members.nodes.end(), [](auto& a, auto& b) { return a.id < b.id; });
  return members;
}

std::uint64_t ClusterRegistry::add_to_scope(const std::string& chunk, bool more_to_come) const {
  static const RedisScript script(R"(
local state = redis.call('HMGET', KEYS[2], 'unfinished', 'begun')
if not state[1] and not state[2] then redis.call('HSET', KEYS[2], ARGV[2], '') end
return redis.call('RPUSH', KEYS[1], ARGV[1]))");
  return run({&script,
              {keys_.shared("scope"), keys_.shared("crawl")},
              {chunk, more_to_come ? "unfinished" : "begun"}})
      .number;
}

void ClusterRegistry::finish_seeds() const {
  static const RedisScript script(R"(
redis.call('HSET', KEYS[1], 'begun', '')
return redis.call('HDEL', KEYS[1], 'unfinished'))");
  run({&script, {keys_.shared("crawl")}, {}});
}

std::vector<std::string> ClusterRegistry::scope_from(std::uint64_t first) const {
  static const RedisScript script("return redis.call('LRANGE', KEYS[1], ARGV[1], ARGV[1] + 31)");
  RedisReply reply = run({&script, {keys_.shared("scope")}, {std::to_string(first)}});
  std::vector<std::string> chunks;
  for (RedisReply& chunk : reply.items) chunks.push_back(std::move(chunk.text));
  return chunks;
}

void ClusterRegistry::change_setting(CrawlRecord record, const Setting& changed) const {
  static const RedisScript script("return redis.call('HSET', KEYS[1], 'record', ARGV[1])");
  for (Setting& setting : record.settings) {
    if (setting.flag == changed.flag) setting = changed;
  }
  run({&script, {keys_.shared("crawl")}, {encode(record)}});
}

std::vector<std::string> ClusterRegistry::client_crawls() const {
  static const RedisScript script("return redis.call('HKEYS', KEYS[1])");
  RedisReply reply = run({&script, {keys_.shared("crawls")}, {}});
  std::vector<std::string> ids;
  for (RedisReply& id : reply.items) ids.push_back(std::move(id.text));
  return ids;
}

void ClusterRegistry::list_client_crawl(const std::string& id, bool listed) const {
  static const RedisScript adding("return redis.call('HSETNX', KEYS[1], ARGV[1], '')");
  static const RedisScript removing("return redis.call('HDEL', KEYS[1], ARGV[1])");
  run({listed ? &adding : &removing, {keys_.shared("crawls")}, {id}});
}

bool ClusterRegistry::has_seed_list(Key digest) const {
  static const RedisScript script("return redis.call('HGET', KEYS[1], ARGV[1])");
  return !run({&script, {keys_.shared("crawl")}, {list_field(digest)}}).is_nil();
}

void ClusterRegistry::note_seed_list(Key digest) const {
  static const RedisScript script("return redis.call('HSET', KEYS[1], ARGV[1], '')");
  run({&script, {keys_.shared("crawl")}, {list_field(digest)}});
}

void ClusterRegistry::forget_seed_lists() const {
  static const RedisScript script(R"(
for _, field in ipairs(redis.call('HKEYS', KEYS[1])) do
  if field:sub(1, 5) == 'list:' then redis.call('HDEL', KEYS[1], field) end
end)");
  run({&script, {keys_.shared("crawl")}, {}});
}

}  // namespace seine
