// The JSON that clients send. Whatever is wrong with a whole request throws HttpError, and so does an unknown
// key anywhere. A wrong value in one item of a batch is noted, and spoils no other.
#pragma once

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/value.hpp>
#include <seine/frontier.hpp>

#include "server/http/message.hpp"

namespace seine {

constexpr std::size_t most_in_a_batch = 10'000;

boost::json::value parse_body(std::string_view body);
// The list under `key`, the only one that the body may have. `items` names them in a refusal.
const boost::json::array& batch_in(const boost::json::value& body, const std::string& key, const char* items);
// Null if the key is missing or null.
const boost::json::value* member(const boost::json::object&, std::string_view key);

// Where in a batch something stands.
struct BatchPlace {
  std::size_t index = 0;
  std::optional<std::size_t> link;  // among those of a result
};

// The reply to a batch: a result for each item, and words on the first few that were written wrongly.
class BatchReply {
 public:
  void add(std::string_view result) { results_.emplace_back(result); }
  void note(BatchPlace, std::string_view problem);
  HttpReply reply() &&;

 private:
  boost::json::array results_;
  boost::json::array problems_;
};

// A text, or {"url", "priority", "metadata"}. Anything else comes back with a priority that makes it
// invalid, and is noted. Metadata is kept as its JSON text.
Frontier::Url url_from(const boost::json::value& item, BatchPlace, BatchReply&);

}  // namespace seine
