#include "crawler/render/protocol.hpp"

#include <boost/json/parse.hpp>

#include "base/ascii.hpp"

namespace seine::render {
namespace {

// JavaScript's strings may hold half of a surrogate pair, as a text that was cut within an emoji does.
// Chromium passes that on, and Boost.JSON refuses it.
std::string without_lone_surrogates(std::string text) {
  const auto is_half = [&](std::size_t at, std::string_view digits) {
    return at + 6 <= text.size() && ascii::starts_with(std::string_view(text).substr(at), "\\ud") &&
           digits.find(ascii::lower(text[at + 3])) != ascii::npos;
  };
  for (std::size_t at = text.find('\\'); at != ascii::npos; at = text.find('\\', at + 2)) {
    if (is_half(at, "89ab") && is_half(at + 6, "cdef")) {
      at += 6;
    } else if (is_half(at, "89abcdef")) {
      text.replace(at, 6, "\\ufffd");
    }
  }
  return text;
}

}  // namespace

json::object parse_message(std::string_view text) {
  json::error_code error;
  json::value message = json::parse(text, error);
  if (error) message = json::parse(without_lone_surrogates(std::string(text)), error);
  return message.is_object() ? std::move(message.get_object()) : json::object();
}

const json::object& object_at(const json::object& parent, std::string_view key) {
  static const json::object empty;
  const json::value* value = parent.if_contains(key);
  return value != nullptr && value->is_object() ? value->get_object() : empty;
}

std::string_view text_at(const json::object& parent, std::string_view key) {
  const json::value* value = parent.if_contains(key);
  return value != nullptr && value->is_string() ? std::string_view(value->get_string()) : std::string_view();
}

std::int64_t number_at(const json::object& parent, std::string_view key) {
  const json::value* value = parent.if_contains(key);
  return value != nullptr && value->is_int64() ? value->get_int64() : 0;
}

bool is_true_at(const json::object& parent, std::string_view key) {
  const json::value* value = parent.if_contains(key);
  return value != nullptr && *value == true;
}

}  // namespace seine::render
