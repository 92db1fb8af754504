#include "storage/redis/redis_store.hpp"

#include <boost/unordered/unordered_flat_set.hpp>
#include <cstring>
#include <fstream>

namespace seine {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

// Long enough for a slot to move or a connection to be made again. A reader may hold its partition's lock.
constexpr auto call_timeout = 2s;
constexpr std::size_t file_piece_bytes = 1 << 20;
constexpr std::size_t keys_per_read = 1000;

constexpr std::int64_t fenced_reply = -1;
constexpr std::int64_t rolled_back_reply = -2;
constexpr std::int64_t data_lost_reply = -3;

std::string field_of(Table table, Key key) {
  if (table == Table::inbox) return std::to_string(key.high) + '-' + std::to_string(key.low);
  return std::string(key.bytes());
}

std::string piece_of(const fs::path& file, std::size_t number) {
  return file.filename().string() + ':' + std::to_string(number);
}

bool never_shrinks(Table table) { return table == Table::hosts || table == Table::domains; }

}  // namespace

// KEYS[1] is the head. ARGV begins with the node, its fencing number and the commits that it knows of.
// A reader has the number 0, and passes.
RedisScript RedisStore::checked(const std::string& body) {
  return RedisScript(R"(
local head = redis.call('HMGET', KEYS[1], 'owner', 'fence', 'commits')
local commits, known = tonumber(head[3] or 0), tonumber(ARGV[3])
if ARGV[2] ~= '0' then
  if commits < known then return commits == 0 and -3 or -2 end
  if head[1] ~= ARGV[1] or head[2] ~= ARGV[2] then return -1 end
end
)" + body);
}

RedisStore::RedisStore(RedisClient& client, RedisKeys keys, std::uint32_t partition, fs::path cache_folder,
                       KeyOfRecord key_of_record)
    : client_(client),
      keys_(std::move(keys)),
      partition_(partition),
      cache_folder_(std::move(cache_folder)),
      key_of_record_(std::move(key_of_record)) {
  if (!cache_folder_.empty()) fs::create_directories(cache_folder_);
}

RedisStore::~RedisStore() {
  std::error_code ignored;
  if (!cache_folder_.empty()) fs::remove_all(cache_folder_, ignored);
}

bool RedisStore::claim(const std::string& node, Duration lease) {
  // The fencing number is a time, so that none comes twice even if a failover loses the last claim.
  static const RedisScript script(std::string(lua_clock) + R"(
local head = redis.call('HMGET', KEYS[1], 'owner', 'fence', 'commits', 'until', 'packings')
if head[1] and head[1] ~= ARGV[1] and tonumber(head[4]) > now then return false end
local fence = math.max(tonumber(head[2] or 0) + 1, now)
redis.call('HSET', KEYS[1], 'owner', ARGV[1], 'fence', digits(fence), 'until', digits(now + ARGV[2]))
return {fence, tonumber(head[3] or 0), tonumber(head[5] or 0),
        redis.call('HLEN', KEYS[2]), redis.call('ZCARD', KEYS[3])})");
  const RedisReply reply =
      run({&script,
           {keys_.of(partition_, "head"), keys_.of(partition_, Table::urls), keys_.of(partition_, "packed")},
           {node, std::to_string(lease.count())}});
  if (reply.is_nil()) return false;
  node_ = node;
  fence_ = reply.items.at(0).number;
  commits_ = reply.items.at(1).number;
  packings_ = reply.items.at(2).number;
  unpacked_ = reply.items.at(3).number;
  blocks_ = reply.items.at(4).number;
  return true;
}

RedisCall RedisStore::renewal(Duration lease) const {
  static const RedisScript script = checked(std::string(lua_clock) + R"(
redis.call('HSET', KEYS[1], 'until', digits(now + ARGV[4]))
return 1)");
  return checked_call(script, {}, {std::to_string(lease.count())});
}

RedisCall RedisStore::release() const {
  static const RedisScript script(R"(
local head = redis.call('HMGET', KEYS[1], 'owner', 'fence')
if head[1] == ARGV[1] and head[2] == ARGV[2] then redis.call('HSET', KEYS[1], 'owner', '', 'until', 0) end
return 1)");
  return checked_call(script, {}, {});
}

RedisCall RedisStore::reading(Table table, std::span<const Key> keys) const {
  // In place of a value that is packed comes a list of its block. The block's tags lie within bytes 18 to
  // 275.
  static const RedisScript of_urls = checked(R"(
local values = redis.call('HMGET', KEYS[2], unpack(ARGV, 4))
for i = 1, #ARGV - 3 do
  if not values[i] then
    local blocks = redis.call('ZRANGEBYLEX', KEYS[3], '[' .. ARGV[i + 3], '+', 'LIMIT', 0, 1)
    if blocks[1] and blocks[1]:sub(18, 275):find(ARGV[i + 3]:sub(15), 1, true) then values[i] = blocks end
  end
end
return values)");
  std::vector<std::string> fields;
  for (const Key key : keys) fields.push_back(field_of(table, key));
  if (table != Table::urls) return read_call(keys_.of(partition_, table), std::move(fields));
  return checked_call(of_urls, {keys_.of(partition_, table), keys_.of(partition_, "packed")},
                      std::move(fields));
}

std::vector<std::optional<std::string>> RedisStore::values_in(RedisReply reply, Table table,
                                                              std::span<const Key> keys) const {
  if (reply.items.size() != keys.size()) throw std::runtime_error("Redis returned no values for a read");
  std::vector<std::optional<std::string>> values(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    RedisReply& value = reply.items[i];
    if (!value.items.empty()) {
      values[i] = PackedBlock(value.items.front().text, key_of_record_).find(field_of(table, keys[i]));
    } else if (!value.is_nil() && (table != Table::urls || value.text != erased_record)) {
      values[i] = std::move(value.text);
    }
  }
  return values;
}

RedisCall RedisStore::status_call(const std::string& known_commit) const {
  static const RedisScript script(std::string(lua_clock) + R"(
local head = redis.call('HMGET', KEYS[1], 'owner', 'fence', 'commits', 'until')
local commit = (head[2] or '') .. ' ' .. (head[3] or '')
return {tonumber(head[4] or 0) > now and head[1] or '', commit,
        commit ~= ARGV[1] and redis.call('HGET', KEYS[1], 'summary') or '',
        redis.call('HLEN', KEYS[2]), redis.call('HLEN', KEYS[3]), redis.call('XLEN', KEYS[4])})");
  return {&script,
          {keys_.of(partition_, "head"), keys_.of(partition_, Table::active),
           keys_.of(partition_, Table::outbox), keys_.of(partition_, Table::inbox)},
          {known_commit}};
}

RedisStore::PartitionStatus RedisStore::parse_status(RedisReply reply) {
  const auto text = [&](std::size_t index) { return std::move(reply.items.at(index).text); };
  const auto count = [&](std::size_t index) {
    return static_cast<std::uint64_t>(reply.items.at(index).number);
  };
  return {text(0), text(1), text(2), count(3), count(4), count(5)};
}

RedisCall RedisStore::commit_call(const Batch& batch, std::string_view manifest) const {
  // After the manifest come, for each further key: how many fields to set and to erase, and those.
  // A full Redis refuses only a script's first write, so the commit is whole or absent.
  static const RedisScript script = checked(R"(
if commits > known then return 1 end
redis.call('HSET', KEYS[1], 'commits', known + 1, 'summary', ARGV[4])
local at = 5
local function apply(command, key, count)
  for first = at, at + count - 1, 1000 do
    redis.call(command, key, unpack(ARGV, first, math.min(first + 999, at + count - 1)))
  end
  at = at + count
end
for i = 2, #KEYS do
  local puts, erasures = tonumber(ARGV[at]), tonumber(ARGV[at + 1])
  at = at + 2
  apply('HSET', KEYS[i], 2 * puts)
  apply(KEYS[i]:sub(-6) == ':inbox' and 'XDEL' or 'HDEL', KEYS[i], erasures)
end
return 1)");
  if (fence_ == 0) throw std::logic_error("a commit to a partition that was not claimed");
  RedisCall call = checked_call(script, {}, {std::string(manifest)});
  for (std::size_t i = 0; i < table_count; ++i) {
    const auto table = static_cast<Table>(i);
    if (batch.size(table) == 0) continue;
    call.keys.push_back(keys_.of(partition_, table));
    const std::size_t counts = call.args.size();
    call.args.resize(counts + 2);
    std::vector<std::string> erased;
    batch.for_each(table, [&](Key key, const std::optional<std::string>& value) {
      if (!value && table != Table::urls) return erased.push_back(field_of(table, key));
      call.args.push_back(field_of(table, key));
      call.args.emplace_back(value ? std::string_view(*value) : erased_record);
    });
    call.args[counts] = std::to_string((call.args.size() - counts - 2) / 2);
    call.args[counts + 1] = std::to_string(erased.size());
    std::ranges::move(erased, std::back_inserter(call.args));
  }
  committing_urls_ = batch.size(Table::urls);
  return call;
}

bool RedisStore::committed(const RedisReply& reply) {
  if (is_refusal(reply)) return false;
  ++commits_;
  unpacked_ += committing_urls_;
  return true;
}

void RedisStore::commit(const Batch& batch, std::string_view manifest) {
  committed(run(commit_call(batch, manifest)));
}

std::optional<std::string> RedisStore::manifest() const {
  RedisReply manifest = std::move(run(read_call(keys_.of(partition_, "head"), {"summary"})).items.at(0));
  return manifest.is_nil() ? std::nullopt : std::optional(std::move(manifest.text));
}

std::optional<std::string> RedisStore::get(Table table, Key key) const {
  return std::move(get_many(table, {&key, 1}).front());
}

std::vector<std::optional<std::string>> RedisStore::get_many(Table table, std::span<const Key> keys) const {
  std::vector<std::optional<std::string>> values;
  while (values.size() < keys.size()) {
    const auto some = keys.subspan(values.size(), std::min(keys_per_read, keys.size() - values.size()));
    std::ranges::move(values_in(run(reading(table, some)), table, some), std::back_inserter(values));
  }
  return values;
}

// The hash of URLs comes before their blocks, so a record that is packed meanwhile is met in one of them.
void RedisStore::scan(Table table, const Visitor& visit) const {
  if (table == Table::inbox) return;
  std::optional<std::uint64_t> moves;
  const auto require_one_server = [&] {
    if (moves && moves != client_.moves()) lose(Loss::unanswered, "Redis changed servers during a scan");
    moves = client_.moves();
  };
  boost::unordered_flat_set<Key> visited;  // HSCAN repeats fields of a hash that has shrunk
  const auto visit_recent = [&](const std::string& field, const std::string& value) {
    const Key key = Key::from_bytes(field);
    const bool is_first_visit = never_shrinks(table) || visited.insert(key).second;
    if (is_first_visit && (table != Table::urls || value != erased_record)) visit(key, value);
    return true;
  };
  const auto visit_packed = [&](std::string_view field, std::string_view value) {
    if (!visited.contains(Key::from_bytes(field))) visit(Key::from_bytes(field), value);
  };
  scan_hash(table, visit_recent, require_one_server);
  if (table == Table::urls) scan_packed(visit_packed, require_one_server);
}

void RedisStore::scan_hash(Table table, const FieldVisitor& visit,
                           const std::function<void()>& after_read) const {
  static const RedisScript script = checked("return redis.call('HSCAN', KEYS[2], ARGV[4], 'COUNT', 1000)");
  std::string cursor = "0";
  do {
    RedisReply reply = run(checked_call(script, {keys_.of(partition_, table)}, {cursor}));
    after_read();
    cursor = reply.items.at(0).text;
    std::vector<RedisReply>& pairs = reply.items.at(1).items;
    for (std::size_t i = 0; i + 1 < pairs.size(); i += 2) {
      if (!visit(pairs[i].text, pairs[i + 1].text)) return;
    }
  } while (cursor != "0");
}

void RedisStore::keep_file(const fs::path& path) {
  static const RedisScript script = checked("redis.call('HSET', KEYS[2], ARGV[4], ARGV[5]) return 1");
  std::ifstream file(path, std::ios::binary);
  // The last piece is short, if need be empty.
  for (std::size_t number = 0; !file.eof(); ++number) {
    std::string piece(file_piece_bytes, '\0');
    piece.resize(file.read(piece.data(), file_piece_bytes).gcount());
    if (!file && !file.eof()) throw std::runtime_error("cannot read " + path.string());
    run(checked_call(script, {keys_.of(partition_, "files")}, {piece_of(path, number), piece}));
  }
  fs::remove(path);
}

// A file that is missing in Redis comes out short, which its reader notices.
void RedisStore::fetch_file(const fs::path& path) const {
  std::ofstream file(path, std::ios::binary);
  for (std::size_t number = 0, size = file_piece_bytes; size == file_piece_bytes; ++number) {
    const RedisReply reply = run(read_call(keys_.of(partition_, "files"), {piece_of(path, number)}));
    size = reply.items.at(0).text.size();
    if (!(file << reply.items[0].text << std::flush))
      throw std::runtime_error("cannot write " + path.string());
  }
}

void RedisStore::drop_files_but(const fs::path& path) {
  static const RedisScript script = checked(R"(
for _, field in ipairs(redis.call('HKEYS', KEYS[2])) do
  if field:sub(1, #ARGV[4]) ~= ARGV[4] then redis.call('HDEL', KEYS[2], field) end
end
return 1)");
  run(checked_call(script, {keys_.of(partition_, "files")}, {path.filename().string() + ':'}));
}

RedisCall RedisStore::read_call(std::string key, std::vector<std::string> fields) const {
  static const RedisScript script = checked("return redis.call('HMGET', KEYS[2], unpack(ARGV, 4))");
  return checked_call(script, {std::move(key)}, std::move(fields));
}

RedisCall RedisStore::checked_call(const RedisScript& script, std::vector<std::string> keys,
                                   std::vector<std::string> args) const {
  keys.insert(keys.begin(), keys_.of(partition_, "head"));
  args.insert(args.begin(), {node_, std::to_string(fence_), std::to_string(commits_)});
  return {&script, std::move(keys), std::move(args)};
}

RedisReply RedisStore::run(const RedisCall& call) const {
  RedisReply reply;
  try {
    if (loss_ == Loss::none) reply = client_.run(call, wait_at_most(call_timeout));
  } catch (const StoreUnavailable& error) {
    lose(Loss::unanswered, error.what());
  }
  if (is_refusal(reply) || loss_ != Loss::none) lose(loss_, "this node no longer owns the partition");
  return reply;
}

bool RedisStore::is_refusal(const RedisReply& reply) const {
  if (reply.number == data_lost_reply) {
    throw std::runtime_error("Redis no longer has the crawl " + keys_.crawl + ", or its partition " +
                             std::to_string(partition_) +
                             ". Keys were deleted, or a server restarted without its data");
  }
  if (reply.number != fenced_reply && reply.number != rolled_back_reply) return false;
  loss_ = reply.number == fenced_reply ? Loss::fenced : Loss::rolled_back;
  return true;
}

void RedisStore::lose(Loss loss, const std::string& why) const {
  if (Loss none = Loss::none; fence_ != 0) loss_.compare_exchange_strong(none, loss);
  throw StoreUnavailable(why);
}

}  // namespace seine
