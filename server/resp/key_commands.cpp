// The commands that work on filters of either type.
#include "base/ascii.hpp"
#include "server/resp/commands.hpp"

namespace seine::resp {
namespace {

constexpr std::size_t longest_pattern = 256;

std::string_view type_of(const NamedFilter& filter) {
  return filter.record.type == FilterType::bloom ? "MBbloom--" : "MBbloomCF";
}

unsigned char take_literal(std::string_view& pattern) {
  if (pattern.size() > 1 && pattern.front() == '\\') pattern.remove_prefix(1);
  const char c = pattern.front();
  pattern.remove_prefix(1);
  return c;
}

bool take_if(std::string_view& pattern, char c) {
  if (!pattern.starts_with(c)) return false;
  pattern.remove_prefix(1);
  return true;
}

// Takes a literal, a "?" or a set such as "[^a-z]" from the pattern, and tells whether it matches the byte.
bool take_match(std::string_view& pattern, unsigned char byte) {
  if (take_if(pattern, '?')) return true;
  if (!take_if(pattern, '[')) return take_literal(pattern) == byte;
  const bool negated = take_if(pattern, '^');
  bool found = false;
  while (!pattern.empty() && !take_if(pattern, ']')) {
    const unsigned char from = take_literal(pattern);
    const unsigned char to = pattern.size() > 1 && take_if(pattern, '-') ? take_literal(pattern) : from;
    found |= std::min(from, to) <= byte && byte <= std::max(from, to);
  }
  return found != negated;
}

// Only the last star is ever tried again, so the time is at most the product of the lengths.
bool matches(std::string_view pattern, std::string_view key) {
  bool starred = false;
  std::string_view after_star;
  std::string_view key_at_star;
  while (true) {
    if (take_if(pattern, '*')) {
      starred = true;
      after_star = pattern;
      key_at_star = key;
    } else if (key.empty()) {
      return pattern.empty();
    } else if (!pattern.empty() && take_match(pattern, key.front())) {
      key.remove_prefix(1);
    } else if (starred) {
      key_at_star.remove_prefix(1);
      pattern = after_star;
      key = key_at_star;
    } else {
      return false;
    }
  }
}

std::vector<std::string_view> keys_like(const Session& session, std::string_view pattern,
                                        std::string_view type) {
  if (pattern.size() > longest_pattern)
    throw Refusal("ERR a pattern can have at most " + std::to_string(longest_pattern) + " bytes");
  std::vector<std::string_view> found;
  for (const auto& [name, filter] : session.store().names(session.database)) {
    if ((type.empty() || ascii::same(type, type_of(*filter))) && matches(pattern, name))
      found.emplace_back(name);
  }
  return found;
}

void reply_with_keys(Replies& replies, const std::vector<std::string_view>& found) {
  replies.array(found.size());
  for (const std::string_view key : found) replies.bulk(key);
}

void keys(Session& session, Arguments request) {
  reply_with_keys(session.replies, keys_like(session, request[1], ""));
}

// One step is the whole scan, as it is in Redis for a small collection.
void scan(Session& session, Arguments request) {
  integer_argument(request[1], "ERR invalid cursor", 0);
  std::string_view pattern = "*";
  std::string_view type;
  if (request.size() % 2 != 0) throw Refusal("ERR syntax error");
  for (std::size_t i = 2; i < request.size(); i += 2) {
    if (ascii::same(request[i], "MATCH")) {
      pattern = request[i + 1];
    } else if (ascii::same(request[i], "TYPE")) {
      type = request[i + 1];
    } else if (!ascii::same(request[i], "COUNT") || integer_in(request[i + 1]).value_or(0) < 1) {
      throw Refusal("ERR syntax error");
    }
  }
  const std::vector<std::string_view> found = keys_like(session, pattern, type);
  session.replies.array(2);
  session.replies.bulk("0");
  reply_with_keys(session.replies, found);
}

void del(Session& session, Arguments request) {
  std::size_t dropped = 0;
  for (const std::string_view key : request.subspan(1)) {
    NamedFilter* filter = session.find(key);
    if (filter == nullptr) continue;
    session.store().drop(*filter);
    ++dropped;
  }
  session.replies.integer(dropped);
}

void exists(Session& session, Arguments request) {
  session.replies.integer(std::ranges::count_if(
      request.subspan(1), [&](std::string_view key) { return session.find(key) != nullptr; }));
}

void type(Session& session, Arguments request) {
  const NamedFilter* filter = session.find(request[1]);
  session.replies.status(filter == nullptr ? "none" : type_of(*filter));
}

void dbsize(Session& session, Arguments) {
  session.replies.integer(session.store().names(session.database).size());
}

void flush(Session& session, Arguments request) {
  if (request.size() > 1 && !ascii::same(request[1], "SYNC") && !ascii::same(request[1], "ASYNC"))
    throw Refusal("ERR syntax error");
  for (std::uint32_t database = 0; database < database_count; ++database) {
    if (database != session.database && !ascii::same(request[0], "FLUSHALL")) continue;
    const FilterStore::Names& names = session.store().names(database);
    while (!names.empty()) session.store().drop(*names.begin()->second);
  }
  session.replies.ok();
}

}  // namespace

Commands key_commands() {
  return {{"del", 2, Command::any, del},
          {"unlink", 2, Command::any, del},
          {"exists", 2, Command::any, exists},
          {"type", 2, 2, type},
          {"keys", 2, 2, keys, Command::lists},
          {"scan", 2, 8, scan, Command::lists},
          {"dbsize", 1, 1, dbsize},
          {"flushdb", 1, 2, flush},
          {"flushall", 1, 2, flush}};
}

}  // namespace seine::resp
