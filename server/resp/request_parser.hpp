#pragma once

#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "server/resp/limits.hpp"

namespace seine::resp {

// A command's name, and what follows it.
using Arguments = std::span<const std::string_view>;

// Nothing further of the connection can be understood.
struct ProtocolError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Finds requests in a stream: arrays of bulk strings, or lines of words. Neither nests.
// A request that arrives in pieces is read once, and memory goes only to what has arrived.
class RequestParser {
 public:
  // Returns the length of the request with which `input` begins, or 0 if more of it must come: then call
  // again with the same bytes and more. Throws ProtocolError, for a limit as soon as it is announced.
  std::size_t parse(std::string_view input, const RequestLimits&);
  // Of the request just parsed, until the next call or a change to the input. A blank line has none.
  Arguments arguments() const { return arguments_; }

  std::size_t memory() const;

 private:
  struct Piece {
    std::size_t start;
    std::size_t size;
  };

  std::size_t parse_array(std::string_view input, const RequestLimits&);
  std::size_t parse_line(std::string_view input, const RequestLimits&);
  void split(std::string_view line);
  std::size_t finish(std::string_view text, std::size_t length);

  std::size_t read_ = 0;  // of the request under way
  std::size_t announced_ = 0;
  std::vector<Piece> pieces_;
  std::string words_;  // of a line, without their quotes
  std::vector<std::string_view> arguments_;
};

// As Redis reads one: no plus, no spaces and no leading zeros.
std::optional<std::int64_t> integer_in(std::string_view);

}  // namespace seine::resp
