#include <seine/sizing.hpp>

#include "base/ascii.hpp"
#include "server/resp/commands.hpp"

namespace seine::resp {
namespace {

// The rate gives fingerprints of 32 bits. In a filter that has grown, erasing an item that is also a false
// positive in another layer can take out the wrong one, so false positives have to be that rare.
const FilterRecord default_cuckoo{.type = FilterType::cuckoo,
                                  .capacity = 1024,
                                  .error_rate = 2e-9,
                                  .expansion = 1,
                                  .bucket_size = 2,
                                  .max_iterations = 20};

std::uint32_t option_value(std::string_view text, const std::string& option, int least, int most) {
  integer_argument(text, "Couldn't parse " + option);
  const std::string range = '[' + std::to_string(least) + ", " + std::to_string(most) + ']';
  return integer_argument(text, option + ": value must be in the range " + range, least, most);
}

std::uint64_t capacity_argument(std::string_view text, const FilterRecord& wanted) {
  integer_argument(text, "Bad capacity");
  return integer_argument(text, "Capacity must be in the range [2 * BUCKETSIZE, 1073741824]",
                          2 * std::int64_t{wanted.bucket_size}, most_capacity);
}

void cf_reserve(Session& session, Arguments request) {
  if (request.size() % 2 == 0) refuse_count(request[0]);
  FilterRecord wanted = default_cuckoo;
  for (std::size_t i = 3; i < request.size(); i += 2) {
    if (ascii::same(request[i], "BUCKETSIZE")) {
      wanted.bucket_size = option_value(request[i + 1], "BUCKETSIZE", 1, 255);
    } else if (ascii::same(request[i], "MAXITERATIONS")) {
      wanted.max_iterations = option_value(request[i + 1], "MAXITERATIONS", 1, 65535);
    } else if (ascii::same(request[i], "EXPANSION")) {
      wanted.expansion = option_value(request[i + 1], "EXPANSION", 0, most_expansion);
    } else {
      throw Refusal("ERR syntax error");
    }
  }
  wanted.capacity = capacity_argument(request[2], wanted);
  reserve(session, request[1], wanted);
}

template <Adding adding>
void cf_add(Session& session, Arguments request) {
  NamedFilter& filter = find_or_create(session, request[1], default_cuckoo);
  const Outcome outcome = session.store().add(filter, request.subspan(2), adding)[0];
  if (outcome == Outcome::full) throw Refusal("Filter is full");
  if (outcome == Outcome::too_many_layers) throw Refusal("Maximum expansions reached");
  if (outcome == Outcome::no_memory) throw Refusal(session.store().memory_refusal());
  session.replies.boolean(outcome == Outcome::added);
}

template <Adding adding>
void cf_insert(Session& session, Arguments request) {
  FilterRecord wanted = default_cuckoo;
  InsertArguments arguments(request);
  while (const auto option = arguments.take_option()) {
    if (!ascii::same(*option, "CAPACITY")) throw Refusal("Unknown argument received");
    wanted.capacity = capacity_argument(arguments.take_value(), wanted);
  }
  const auto outcomes = session.store().add(arguments.filter(session, wanted), arguments.items(), adding);

  Replies& replies = session.replies;
  replies.array(outcomes.size());
  for (const Outcome outcome : outcomes) {
    // CF.INSERTNX has three answers, so it keeps to integers in RESP3 too.
    if (adding == Adding::always && replies.protocol == 3) {
      replies.boolean(outcome == Outcome::added);
    } else {
      replies.integer(is_refusal(outcome) ? -1 : outcome == Outcome::added ? 1 : 0);
    }
  }
}

void cf_count(Session& session, Arguments request) {
  const NamedFilter* filter = find_filter(session, request[1], FilterType::cuckoo);
  session.replies.integer(filter == nullptr ? 0 : filter->count(filter->hash(request[2])));
}

void cf_del(Session& session, Arguments request) {
  NamedFilter* filter = session.find(request[1]);
  if (filter == nullptr || filter->record.type != FilterType::cuckoo) throw Refusal("Not found");
  session.replies.boolean(session.store().erase(*filter, request[2]));
}

void cf_info(Session& session, Arguments request) {
  const FilterReport filter = session.store().report(require_filter(session, request[1], FilterType::cuckoo));
  const FilterRecord& record = filter.record;
  const std::vector<std::pair<std::string_view, std::uint64_t>> fields{
      {"Size", filter.bytes},
      {"Number of buckets", cuckoo_shape(record.capacity, record.error_rate).buckets},
      {"Number of filters", filter.layers},
      {"Number of items inserted", filter.items()},
      {"Number of items deleted", record.erased},
      {"Bucket size", record.bucket_size},
      {"Expansion rate", record.expansion},
      {"Max iterations", record.max_iterations}};
  session.replies.map(fields.size());
  for (const auto& [title, value] : fields) {
    session.replies.status(title);
    session.replies.integer(value);
  }
}

}  // namespace

Commands cuckoo_commands() {
  return {{"cf.reserve", 3, 9, cf_reserve},
          {"cf.add", 3, 3, cf_add<Adding::always>, Command::changes_cuckoo},
          {"cf.addnx", 3, 3, cf_add<Adding::if_absent>, Command::changes_cuckoo},
          {"cf.insert", 4, Command::any, cf_insert<Adding::always>, Command::changes_cuckoo},
          {"cf.insertnx", 4, Command::any, cf_insert<Adding::if_absent>, Command::changes_cuckoo},
          {"cf.del", 3, 3, cf_del, Command::changes_cuckoo},
          {"cf.exists", 3, 3, item_exists<FilterType::cuckoo>},
          {"cf.mexists", 3, Command::any, items_exist<FilterType::cuckoo>},
          {"cf.count", 3, 3, cf_count},
          {"cf.info", 2, 2, cf_info}};
}

}  // namespace seine::resp
