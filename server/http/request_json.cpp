#include "server/http/request_json.hpp"

#include <spdlog/fmt/fmt.h>

#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/monotonic_resource.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value_stack.hpp>
#include <charconv>
#include <cmath>

#include "base/quantities.hpp"
#include "frontier/service/lease_service.hpp"
#include "server/http/known_keys.hpp"

namespace seine {
namespace {

namespace json = boost::json;

constexpr std::size_t most_nesting = 16;
constexpr std::ptrdiff_t most_values = 3'000'000;
constexpr std::size_t most_problems = 20;
constexpr int no_priority = Frontier::highest_priority + 1;

// As json::parse builds a value, but for real numbers: its own reading can be off in the last digit, and
// metadata has to come back as it was given.
struct ValueBuilder {
  static constexpr std::size_t max_object_size = json::object::max_size();
  static constexpr std::size_t max_array_size = json::array::max_size();
  static constexpr std::size_t max_key_size = json::string::max_size();
  static constexpr std::size_t max_string_size = json::string::max_size();
  using Text = json::string_view;
  using Error = boost::system::error_code;

  bool on_document_begin(Error&) {
    return stack.reset(json::make_shared_resource<json::monotonic_resource>()), true;
  }
  static bool on_document_end(Error&) { return true; }
  static bool on_object_begin(Error&) { return true; }
  bool on_object_end(std::size_t size, Error&) { return stack.push_object(size), true; }
  static bool on_array_begin(Error&) { return true; }
  bool on_array_end(std::size_t size, Error&) { return stack.push_array(size), true; }
  bool on_key_part(Text text, std::size_t, Error&) { return stack.push_chars(text), true; }
  bool on_key(Text text, std::size_t, Error&) { return stack.push_key(text), true; }
  bool on_string_part(Text text, std::size_t, Error&) { return stack.push_chars(text), true; }
  bool on_string(Text text, std::size_t, Error&) { return stack.push_string(text), true; }
  static bool on_number_part(Text, Error&) { return true; }
  bool on_int64(std::int64_t number, Text, Error&) { return stack.push_int64(number), true; }
  bool on_uint64(std::uint64_t number, Text, Error&) { return stack.push_uint64(number), true; }
  bool on_double(double number, Text text, Error&) {
    std::from_chars(text.data(), text.data() + text.size(), number);
    return stack.push_double(number), true;
  }
  bool on_bool(bool truth, Error&) { return stack.push_bool(truth), true; }
  bool on_null(Error&) { return stack.push_null(), true; }
  static bool on_comment_part(Text, Error&) { return true; }
  static bool on_comment(Text, Error&) { return true; }

  json::value_stack stack;
};

// Python and JavaScript write half a surrogate pair as an escape, for which the parser refuses the whole
// body. A browser reads it as U+FFFD in a URL.
void replace_lone_surrogates(std::string& text) {
  const auto half_at = [&](std::size_t at) {
    unsigned code = 0;
    if (at + 6 <= text.size() && text.compare(at, 2, "\\u") == 0)
      std::from_chars(&text[at + 2], &text[at + 6], code, 16);
    return code & 0xFC00;
  };
  for (std::size_t at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 2)) {
    if (half_at(at) == 0xD800 && half_at(at + 6) == 0xDC00) {
      at += 6;
    } else if (half_at(at) == 0xD800 || half_at(at) == 0xDC00) {
      text.replace(at + 2, 4, "FFFD");
    }
  }
}

// As json::serialize, but for real numbers: it writes 19.99 as 1.999E1, and 1e999 as what is no JSON.
void append_json(const json::value& value, std::string& out) {
  if (const json::array* items = value.if_array()) {
    out += '[';
    for (const json::value& item : *items) append_json(item, out += &item == items->begin() ? "" : ",");
    out += ']';
  } else if (const json::object* members = value.if_object()) {
    out += '{';
    for (const json::key_value_pair& pair : *members) {
      out.append(&pair == members->begin() ? "" : ",").append(json::serialize(pair.key())) += ':';
      append_json(pair.value(), out);
    }
    out += '}';
  } else if (const double* real = value.if_double()) {
    const std::string text = std::isinf(*real) ? *real < 0 ? "-1e999" : "1e999" : fmt::format("{}", *real);
    out.append(text).append(text.find_first_of(".e") == std::string::npos ? ".0" : "");
  } else {
    out += json::serialize(value);
  }
}

Frontier::Url url_of_object(const json::object& item, const json::string& text) {
  Frontier::Url url{std::string(text)};
  if (const json::value* priority = member(item, "priority")) {
    boost::system::error_code error;
    url.priority = priority->to_number<int>(error);
    if (error) url.priority = no_priority;
  }
  if (const json::value* metadata = member(item, "metadata")) append_json(*metadata, url.metadata);
  return url;
}

}  // namespace

json::value parse_body(std::string_view body) {
  if (body.starts_with("\xEF\xBB\xBF")) body.remove_prefix(3);
  // A value takes ten times the room once parsed. Each but the first follows one of these marks.
  if (std::ranges::count_if(body, [](char c) { return c == ',' || c == '[' || c == '{'; }) > most_values)
    throw HttpError(413, "the body may have at most " + show_count(most_values) + " JSON values");
  // The line break ends a number, which then reaches the builder in one piece.
  std::string text = std::string(body) + '\n';
  replace_lone_surrogates(text);
  json::parse_options options;
  options.max_depth = most_nesting;
  json::basic_parser<ValueBuilder> parser(options);
  boost::system::error_code error;
  if (parser.write_some(false, text.data(), text.size(), error) < text.size() && !error)
    error = json::error::extra_data;
  if (error)
    throw HttpError(400, "the body is not JSON in UTF-8, or is nested more than 16 deep: " + error.message());
  return parser.handler().stack.release();
}

const json::array& batch_in(const json::value& body, const std::string& key, const char* items) {
  refuse_unknown_keys(body, {key}, "the body");
  const json::value* list = body.is_object() ? member(body.get_object(), key) : nullptr;
  if (list == nullptr || !list->is_array()) throw HttpError(400, "the body must be {\"" + key + "\": [...]}");
  if (list->get_array().size() > most_in_a_batch)
    throw HttpError(413, "a request may have at most " + show_count(most_in_a_batch) + ' ' + items);
  return list->get_array();
}

const json::value* member(const json::object& object, std::string_view key) {
  const json::value* found = object.if_contains(key);
  return found != nullptr && found->is_null() ? nullptr : found;
}

void BatchReply::note(BatchPlace place, std::string_view problem) {
  if (problems_.size() == most_problems) return;
  json::object& entry = problems_.emplace_back(json::object()).get_object();
  entry["index"] = place.index;
  if (place.link) entry["link"] = *place.link;
  entry["error"] = problem;
}

HttpReply BatchReply::reply() && {
  json::object reply;
  reply["results"] = std::move(results_);
  if (!problems_.empty()) reply["problems"] = std::move(problems_);
  return {json::serialize(reply)};
}

Frontier::Url url_from(const json::value& item, BatchPlace place, BatchReply& reply) {
  if (item.is_string()) return std::string(item.get_string());
  refuse_unknown_keys(item, {"url", "priority", "metadata"}, "a URL");
  const json::value* text = item.is_object() ? member(item.get_object(), "url") : nullptr;
  if (text == nullptr || !text->is_string()) {
    reply.note(place, R"(a URL must be a string, or an object with a "url" string)");
    return {"", no_priority};
  }
  Frontier::Url url = url_of_object(item.get_object(), text->get_string());
  if (const char* flaw = flaw_of(url)) reply.note(place, flaw);
  return url;
}

}  // namespace seine
