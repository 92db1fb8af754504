#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <utility>
#include <vector>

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

// Redis cannot do it now, and may later: it is away or full, or the partition has changed hands.
// It is no std::runtime_error, so that nothing takes it for damage and sets about repairing that.
class RedisError : public std::exception {
 public:
  explicit RedisError(std::string why) : why_(std::move(why)) {}
  const char* what() const noexcept override { return why_.c_str(); }

 private:
  std::string why_;
};

}  // namespace seine
