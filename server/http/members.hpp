#pragma once

#include <boost/json/value.hpp>

#include "base/quantities.hpp"
#include "server/http/request_json.hpp"

namespace seine {

// The members of one object. Each getter throws std::invalid_argument for one of another type.
class Members {
 public:
  explicit Members(const boost::json::value& value) : object_(value.if_object()) {
    if (object_ == nullptr) throw std::invalid_argument("it must be an object");
  }

  bool has(const char* key) const { return member(*object_, key) != nullptr; }
  std::string text(const char* key) const {
    if (has(key) && !object_->at(key).is_string()) refuse(key, "a string");
    return has(key) ? std::string(object_->at(key).get_string()) : "";
  }
  const boost::json::array* list(const char* key) const {
    if (has(key) && !object_->at(key).is_array()) refuse(key, "a list");
    return has(key) ? &object_->at(key).get_array() : nullptr;
  }
  std::optional<std::uint64_t> count(const char* key, std::uint64_t most) const {
    if (!has(key)) return {};
    boost::system::error_code error;
    const auto number = object_->at(key).to_number<std::uint64_t>(error);
    if (error || number > most) refuse(key, "a whole number from 0 to " + show_count(most));
    return number;
  }
  // A year at most, which is more than any use of it allows.
  std::optional<Frontier::Duration> seconds(const char* key) const {
    if (!has(key)) return {};
    boost::system::error_code error;
    const std::chrono::duration<double> time(object_->at(key).to_number<double>(error));
    if (error || time < decltype(time)()) refuse(key, "a number of seconds, 0 or more");
    return std::chrono::round<Frontier::Duration>(std::min<decltype(time)>(time, std::chrono::years(1)));
  }

 private:
  [[noreturn]] static void refuse(const char* key, const std::string& wanted) {
    throw std::invalid_argument(key + (" must be " + wanted));
  }

  const boost::json::object* object_;
};

}  // namespace seine
