#include <spdlog/fmt/fmt.h>

#include "base/ascii.hpp"
#include "base/parse_number.hpp"
#include "server/resp/commands.hpp"

namespace seine::resp {
namespace {

// RedisBloom's capacity, and seine's own rate. The first layer still fits one page of memory.
const FilterRecord default_bloom{
    .type = FilterType::bloom, .capacity = 100, .error_rate = FilterOptions().error_rate, .expansion = 2};

double rate_argument(std::string_view text, const char* no_number, const char* out_of_range) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const std::optional<double> rate = parse_number<double>(text);
  if (!rate) throw Refusal(no_number);
  if (!(*rate > 0 && *rate < 1)) throw Refusal(out_of_range);
  return *rate;
}

void reply_to_addition(Session& session, Outcome outcome) {
  if (!is_refusal(outcome)) return session.replies.boolean(outcome == Outcome::added);
  session.replies.error(outcome == Outcome::full ? "ERR non scaling filter is full"
                                                 : session.store().memory_refusal());
}

// The reply ends with the first refusal. Behind that, nothing can have been added.
void add_all(Session& session, NamedFilter& filter, Arguments items) {
  std::span<const Outcome> outcomes = session.store().add(filter, items, Adding::if_absent);
  const auto refused = std::ranges::find_if(outcomes, is_refusal);
  if (refused != outcomes.end()) outcomes = {outcomes.begin(), refused + 1};
  session.replies.array(outcomes.size());
  for (const Outcome outcome : outcomes) reply_to_addition(session, outcome);
}

void bf_reserve(Session& session, Arguments request) {
  FilterRecord wanted = default_bloom;
  wanted.error_rate = rate_argument(request[2], "ERR bad error rate",
                                    "ERR error rate must be in the range (0.000000, 1.000000)");
  integer_argument(request[3], "ERR bad capacity");
  wanted.capacity =
      integer_argument(request[3], "ERR capacity must be in the range [1, 1073741824]", 1, most_capacity);
  bool fixed = false;
  bool expands = false;
  for (std::size_t i = 4; i < request.size(); ++i) {
    if (ascii::same(request[i], "NONSCALING")) {
      fixed = true;
      continue;
    }
    if (!ascii::same(request[i], "EXPANSION")) throw Refusal("ERR syntax error");
    if (++i == request.size()) throw Refusal("ERR no expansion");
    expands = integer_argument(request[i], "ERR bad expansion") != 0;
    wanted.expansion =
        integer_argument(request[i], "ERR expansion must be in the range [0, 32768]", 0, most_expansion);
  }
  if (fixed && expands) throw Refusal("Nonscaling filters cannot expand");
  if (fixed) wanted.expansion = 0;
  reserve(session, request[1], wanted);
}

void bf_add(Session& session, Arguments request) {
  NamedFilter& filter = find_or_create(session, request[1], default_bloom);
  reply_to_addition(session, session.store().add(filter, request.subspan(2), Adding::if_absent)[0]);
}

void bf_madd(Session& session, Arguments request) {
  add_all(session, find_or_create(session, request[1], default_bloom), request.subspan(2));
}

void bf_insert(Session& session, Arguments request) {
  FilterRecord wanted = default_bloom;
  bool fixed = false;
  InsertArguments arguments(request);
  while (const auto option = arguments.take_option()) {
    if (ascii::same(*option, "CAPACITY")) {
      wanted.capacity = integer_argument(arguments.take_value(), "Bad capacity", 1, most_capacity);
    } else if (ascii::same(*option, "ERROR")) {
      wanted.error_rate = rate_argument(arguments.take_value(), "Bad error rate", "Bad error rate");
    } else if (ascii::same(*option, "EXPANSION")) {
      wanted.expansion = integer_argument(arguments.take_value(), "Bad expansion", 0, most_expansion);
    } else if (ascii::same(*option, "NONSCALING")) {
      fixed = true;
    } else {
      throw Refusal("Unknown argument received");
    }
  }
  if (fixed) wanted.expansion = 0;
  add_all(session, arguments.filter(session, wanted), arguments.items());
}

void bf_card(Session& session, Arguments request) {
  const NamedFilter* filter = find_filter(session, request[1], FilterType::bloom);
  session.replies.integer(filter == nullptr ? 0 : filter->record.accepted);
}

void bf_info(Session& session, Arguments request) {
  struct Field {
    std::string_view option;
    std::string_view title;
    std::uint64_t value;
  };
  const FilterReport filter = session.store().report(require_filter(session, request[1], FilterType::bloom));
  // Ours alone, and so not in the list that clients of RedisBloom parse.
  if (request.size() == 3 && ascii::same(request[2], "ERROR"))
    return session.replies.bulk(fmt::format("{}", filter.record.error_rate));
  std::vector<Field> fields{{"CAPACITY", "Capacity", filter.capacity},
                            {"SIZE", "Size", filter.bytes},
                            {"FILTERS", "Number of filters", filter.layers},
                            {"ITEMS", "Number of items inserted", filter.items()},
                            {"EXPANSION", "Expansion rate", filter.record.expansion}};
  const bool only_one = request.size() == 3;
  if (only_one) std::erase_if(fields, [&](const Field& one) { return !ascii::same(one.option, request[2]); });
  if (fields.empty()) throw Refusal("Invalid information value");

  Replies& replies = session.replies;
  const bool titled = !only_one || replies.protocol == 3;
  titled ? replies.map(fields.size()) : replies.array(1);
  for (const Field& field : fields) {
    if (titled) replies.status(field.title);
    field.option == "EXPANSION" && field.value == 0 ? replies.null() : replies.integer(field.value);
  }
}

}  // namespace

Commands bloom_commands() {
  return {{"bf.reserve", 4, 7, bf_reserve},
          {"bf.add", 3, 3, bf_add},
          {"bf.madd", 3, Command::any, bf_madd},
          {"bf.insert", 4, Command::any, bf_insert},
          {"bf.exists", 3, 3, item_exists<FilterType::bloom>},
          {"bf.mexists", 3, Command::any, items_exist<FilterType::bloom>},
          {"bf.card", 2, 2, bf_card},
          {"bf.info", 2, 3, bf_info}};
}

}  // namespace seine::resp
