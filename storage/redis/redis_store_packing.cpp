// The part of RedisStore that keeps the records of URLs in packed blocks.
#include <algorithm>
#include <utility>

#include "storage/redis/redis_store.hpp"

namespace seine {

bool RedisStore::is_worth_packing() const {
  constexpr std::uint64_t least = 2 * PackedBlock::most_records;
  constexpr std::uint64_t records_per_block = PackedBlock::most_records * 3 / 4;
  return unpacked_ >= std::max(least, blocks_ * records_per_block / 16);
}

void RedisStore::pack(const std::function<bool()>& go_on) {
  constexpr std::size_t most_bytes = 64 << 20;
  const std::uint64_t waiting = unpacked_;
  std::vector<PackedRecord> records;
  std::size_t bytes = 0;
  const auto collect = [&](std::string& field, std::string& value) {
    bytes += sizeof(PackedRecord) + field.size() + value.size();
    records.push_back({std::move(field), std::move(value)});
    return bytes < most_bytes && (records.size() % 1000 != 0 || go_on());
  };
  // A change of servers may make it miss some, which the next packing finds.
  scan_hash(Table::urls, collect, [] {});
  // Of a field that the scan has repeated, any value will do: a later one stays in the hash, and hides it.
  std::ranges::sort(records, {}, &PackedRecord::field);
  const auto same_field = [](const PackedRecord& a, const PackedRecord& b) { return a.field == b.field; };
  records.erase(std::unique(records.begin(), records.end(), same_field), records.end());
  for (std::span<const PackedRecord> rest = records; !rest.empty(); rest = rest.subspan(pack_some(rest))) {
    if (!go_on()) return;
  }
  unpacked_ -= bytes < most_bytes ? waiting : std::min<std::uint64_t>(waiting, records.size());
}

std::size_t RedisStore::pack_some(std::span<const PackedRecord> records) {
  // After the count of steps come how many blocks go and come, their bounds, the new blocks, and the records.
  // It begins with a removal, which a full Redis allows, so packing can make room there.
  static const RedisScript script = checked(R"(
local steps, known_steps = tonumber(redis.call('HGET', KEYS[1], 'packings') or 0), tonumber(ARGV[4])
if steps < known_steps then return -2 end
if steps == known_steps then
  local first_block, first_record = 7 + ARGV[5], 7 + ARGV[5] + ARGV[6]
  for i = 7, first_block - 1 do
    redis.call('ZREMRANGEBYLEX', KEYS[3], '[' .. ARGV[i], '(' .. ARGV[i] .. '\1')
  end
  for i = first_block, first_record - 1 do redis.call('ZADD', KEYS[3], 0, ARGV[i]) end
  for i = first_record, #ARGV, 2 do
    if redis.call('HGET', KEYS[2], ARGV[i]) == ARGV[i + 1] then redis.call('HDEL', KEYS[2], ARGV[i]) end
  end
  redis.call('HSET', KEYS[1], 'packings', steps + 1)
end
return redis.call('ZCARD', KEYS[3]))");
  constexpr std::size_t most_per_step = 1000;  // Redis serves nobody else meanwhile
  records = records.first(std::min(records.size(), most_per_step));

  std::vector<std::string> bounds;
  std::vector<std::string> members;
  std::span<const PackedRecord> rest = records;
  const auto take_within = [&](std::string_view bound) {
    const std::span within(rest.begin(), std::ranges::upper_bound(rest, bound, {}, &PackedRecord::field));
    rest = rest.subspan(within.size());
    return within;
  };
  const auto replace = [&](const PackedBlock& block, std::span<const PackedRecord> changes) {
    bounds.push_back(block.bound());
    std::ranges::move(block.with(changes), std::back_inserter(members));
  };
  const std::vector<RedisReply> blocks = read_blocks(records.front().field);
  if (blocks.empty()) replace(PackedBlock(key_of_record_), std::exchange(rest, {}));
  for (const RedisReply& block : blocks) {
    const auto changes = take_within(PackedBlock::bound_of(block.text));
    if (!changes.empty()) replace(PackedBlock(block.text, key_of_record_), changes);
  }

  std::vector<std::string> args{std::to_string(packings_), std::to_string(bounds.size()),
                                std::to_string(members.size())};
  std::ranges::move(bounds, std::back_inserter(args));
  std::ranges::move(members, std::back_inserter(args));
  const auto packed = records.first(records.size() - rest.size());
  for (const PackedRecord& record : packed) args.insert(args.end(), {record.field, record.value});
  blocks_ = run(checked_call(script, {keys_.of(partition_, Table::urls), keys_.of(partition_, "packed")},
                             std::move(args)))
                .number;
  ++packings_;
  return packed.size();
}

std::vector<RedisReply> RedisStore::read_blocks(const std::string& from) const {
  static const RedisScript script =
      checked("return redis.call('ZRANGEBYLEX', KEYS[2], '[' .. ARGV[4], '+', 'LIMIT', 0, 64)");
  return run(checked_call(script, {keys_.of(partition_, "packed")}, {from})).items;
}

void RedisStore::scan_packed(const std::function<void(std::string_view, std::string_view)>& visit,
                             const std::function<void()>& after_read) const {
  // A block only ever splits, and its last piece keeps its bound. So no key moves across a bound.
  for (std::string from;;) {
    const std::vector<RedisReply> blocks = read_blocks(from);
    after_read();
    if (blocks.empty()) return;
    from = std::string(PackedBlock::bound_of(blocks.back().text)) + '\1';
    for (const RedisReply& member : blocks) {
      const PackedBlock block(member.text, key_of_record_);
      for (std::size_t i = 0; i < block.size(); ++i) visit(block.field(i), block.value(i));
    }
  }
}

}  // namespace seine
