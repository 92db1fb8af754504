// The commands. Replies and the texts of errors are those of Redis 8, because clients look at both.
#pragma once

#include "server/resp/session.hpp"

namespace seine::resp {

struct Command {
  enum Trait : unsigned {
    before_auth = 1,     // needs no token
    never_queued = 2,    // runs at once, even after MULTI
    changes_cuckoo = 4,  // the one that its first argument names
    lists = 8,           // changes nothing, and has a reply far longer than itself
  };
  static constexpr std::size_t any = SIZE_MAX;

  std::string_view name;  // in lower case
  // How many arguments, the name included.
  std::size_t least;
  std::size_t most;
  // Writes one reply, or throws Refusal before it has written or changed anything.
  void (*run)(Session&, Arguments);
  unsigned traits = 0;

  bool has(Trait trait) const { return (traits & trait) != 0; }
};
using Commands = std::vector<Command>;

Commands bloom_commands();
Commands cuckoo_commands();
Commands key_commands();
Commands connection_commands();

// In any letter case. Null if there is none.
const Command* find_command(std::string_view name);

// A client's bytes for the text of an error: the first of them, printable, in quotes.
std::string quoted(std::string_view);
[[noreturn]] void refuse_count(std::string_view command);
// Refuses with `error_text` what is no integer in the range.
std::int64_t integer_argument(std::string_view, const std::string& error_text, std::int64_t least = INT64_MIN,
                              std::int64_t most = INT64_MAX);

constexpr std::int64_t most_capacity = 1 << 30;
constexpr std::int64_t most_expansion = 32768;

// Null if there is no such key. Refuses a filter of the other type.
NamedFilter* find_filter(const Session&, std::string_view key, FilterType);
NamedFilter& require_filter(const Session&, std::string_view key, FilterType);
NamedFilter& find_or_create(Session&, std::string_view key, const FilterRecord& wanted);
void reserve(Session&, std::string_view key, const FilterRecord& wanted);

// BF.EXISTS and CF.EXISTS. A key that is missing or of the other type has no item.
template <FilterType type>
void item_exists(Session& session, Arguments request) {
  const NamedFilter* filter = session.find(request[1]);
  const bool usable = filter != nullptr && filter->record.type == type;
  for (const std::string_view item : request.subspan(2))
    session.replies.boolean(usable && filter->count(filter->hash(item)) > 0);
}

template <FilterType type>
void items_exist(Session& session, Arguments request) {
  session.replies.array(request.size() - 2);
  item_exists<type>(session, request);
}

// The arguments of BF.INSERT and CF.INSERT: a key, options, ITEMS, and the items.
class InsertArguments {
 public:
  explicit InsertArguments(Arguments request) : request_(request) {}

  // The next option but NOCREATE, or nothing at ITEMS.
  std::optional<std::string_view> take_option();
  std::string_view take_value();
  // These two follow the last option.
  NamedFilter& filter(Session&, const FilterRecord& wanted) const;
  Arguments items() const { return request_.subspan(next_); }

 private:
  Arguments request_;
  std::size_t next_ = 2;
  bool may_create_ = true;
};

}  // namespace seine::resp
