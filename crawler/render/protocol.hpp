// Reading the messages of the DevTools protocol. A page may have taken over its process, so no message is
// trusted to have its usual form: whatever is missing reads as empty.
#pragma once

#include <boost/json/object.hpp>
#include <boost/json/value.hpp>
#include <string>
#include <string_view>

namespace seine::render {

namespace json = boost::json;

json::object parse_message(std::string_view text);

const json::object& object_at(const json::object&, std::string_view key);
std::string_view text_at(const json::object&, std::string_view key);
std::int64_t number_at(const json::object&, std::string_view key);
bool is_true_at(const json::object&, std::string_view key);

}  // namespace seine::render
