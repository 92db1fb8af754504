#include "server/resp/commands.hpp"

#include <unordered_map>

#include "base/ascii.hpp"
#include "base/quantities.hpp"

namespace seine::resp {

const Command* find_command(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, Command> all;
    for (const Commands& group :
         {bloom_commands(), cuckoo_commands(), key_commands(), connection_commands()}) {
      for (const Command& command : group) all.emplace(command.name, command);
    }
    return all;
  }();
  std::array<char, 16> lower;
  if (name.size() > lower.size()) return nullptr;
  std::ranges::transform(name, lower.begin(), [](char c) { return ascii::lower(c); });
  const auto found = by_name.find({lower.data(), name.size()});
  return found == by_name.end() ? nullptr : &found->second;
}

std::string quoted(std::string_view bytes) { return '\'' + printable(bytes.substr(0, 128)) + '\''; }

void refuse_count(std::string_view command) {
  throw Refusal("ERR wrong number of arguments for '" + ascii::lower(command) + "' command");
}

std::int64_t integer_argument(std::string_view text, const std::string& error_text, std::int64_t least,
                              std::int64_t most) {
  const auto number = integer_in(text);
  if (!number || *number < least || *number > most) throw Refusal(error_text);
  return *number;
}

NamedFilter* find_filter(const Session& session, std::string_view key, FilterType type) {
  NamedFilter* filter = session.find(key);
  if (filter != nullptr && filter->record.type != type)
    throw Refusal("WRONGTYPE Operation against a key holding the wrong kind of value");
  return filter;
}

NamedFilter& require_filter(const Session& session, std::string_view key, FilterType type) {
  NamedFilter* filter = find_filter(session, key, type);
  if (filter == nullptr) throw Refusal("ERR not found");
  return *filter;
}

NamedFilter& find_or_create(Session& session, std::string_view key, const FilterRecord& wanted) {
  if (NamedFilter* filter = find_filter(session, key, wanted.type)) return *filter;
  FilterRecord record = wanted;
  record.database = session.database;
  record.name = key;
  return session.store().create(std::move(record));
}

void reserve(Session& session, std::string_view key, const FilterRecord& wanted) {
  if (find_filter(session, key, wanted.type) != nullptr) throw Refusal("ERR item exists");
  find_or_create(session, key, wanted);
  session.replies.ok();
}

std::optional<std::string_view> InsertArguments::take_option() {
  std::string_view option = take_value();
  for (; ascii::same(option, "NOCREATE"); option = take_value()) may_create_ = false;
  if (!ascii::same(option, "ITEMS")) return option;
  if (items().empty()) refuse_count(request_[0]);
  return {};
}

std::string_view InsertArguments::take_value() {
  if (next_ == request_.size()) refuse_count(request_[0]);
  return request_[next_++];
}

NamedFilter& InsertArguments::filter(Session& session, const FilterRecord& wanted) const {
  return may_create_ ? find_or_create(session, request_[1], wanted)
                     : require_filter(session, request_[1], wanted.type);
}

}  // namespace seine::resp
