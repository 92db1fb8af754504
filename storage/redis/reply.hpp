#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <utility>
#include <vector>

#include "storage/store.hpp"

namespace seine {

struct RedisReply {
  enum class Kind : std::uint8_t { nil, number, text, list, error };

  Kind kind = Kind::nil;
  std::int64_t number = 0;
  std::string text;  // also of an error
  std::vector<RedisReply> items;

  bool is_nil() const { return kind == Kind::nil; }
  bool is_error() const { return kind == Kind::error; }
};

}  // namespace seine
