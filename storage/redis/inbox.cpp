#include "storage/redis/inbox.hpp"

namespace seine {

RedisCall delivery(const RedisKeys& keys, std::uint32_t partition, std::vector<InboxDelivery> deliveries) {
  static const RedisScript script(R"(
local room = redis.call('XLEN', KEYS[1]) < tonumber(ARGV[1])
local senders, taken, numbers = {}, {}, {}
for at = 2, #ARGV, 5 do senders[#senders + 1] = ARGV[at] end
local lasts = redis.call('HMGET', KEYS[2], unpack(senders))
for i, sender in ipairs(senders) do
  local at, last = 5 * i - 3, tonumber(lasts[i] or 0)
  if room and ARGV[at + 4] ~= '' and last >= tonumber(ARGV[at + 1]) and last < tonumber(ARGV[at + 2]) then
    last = tonumber(ARGV[at + 3])
    taken[#taken + 1] = ARGV[at + 4]
    numbers[#numbers + 1] = sender
    numbers[#numbers + 1] = ARGV[at + 3]
  end
  lasts[i] = last
end
if #taken > 0 then
  redis.call('XADD', KEYS[1], '*', 'parcels', table.concat(taken))
  redis.call('HSET', KEYS[2], unpack(numbers))
end
return lasts)");
  RedisCall call{&script,
                 {keys.of(partition, Table::inbox), keys.of(partition, "senders")},
                 {std::to_string(most_inbox_entries)}};
  for (InboxDelivery& each : deliveries) {
    call.args.push_back(std::move(each.sender));
    for (const std::uint64_t number : {each.after, each.first, each.last})
      call.args.push_back(std::to_string(number));
    call.args.push_back(std::move(each.bytes));
  }
  return call;
}

RedisCall inbox_reading(const RedisKeys& keys, std::uint32_t partition) {
  static const RedisScript script("return redis.call('XRANGE', KEYS[1], '-', '+', 'COUNT', 64)");
  return {&script, {keys.of(partition, Table::inbox)}, {}};
}

// An entry is its id, such as "1767225600000-0", and a list of one field with its value.
std::vector<InboxEntry> inbox_entries(RedisReply reply) {
  std::vector<InboxEntry> entries;
  for (RedisReply& entry : reply.items) {
    const std::string& id = entry.items.at(0).text;
    entries.push_back({{std::stoull(id), std::stoull(id.substr(id.find('-') + 1))},
                       std::move(entry.items.at(1).items.at(1).text)});
  }
  return entries;
}

}  // namespace seine
