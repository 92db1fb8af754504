// The first byte of an input chooses the limits and the size of the pieces; the rest is a client's stream.
#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "server/resp/replies.hpp"
#include "server/resp/request_parser.hpp"

namespace {

using namespace seine::resp;

struct Parsed {
  std::vector<std::vector<std::string>> requests;
  std::string error;

  bool operator==(const Parsed&) const = default;
};

Parsed parse(std::string_view stream, std::size_t piece, const RequestLimits& limits) {
  Parsed parsed;
  RequestParser parser;
  std::size_t begin = 0;
  try {
    for (std::size_t end = 0; end < stream.size();) {
      end = std::min(end + piece, stream.size());
      // A copy of its own each time, as from a buffer that has moved, shows a read past the end as well.
      const std::vector<char> held(stream.begin() + begin, stream.begin() + end);
      std::string_view rest(held.data(), held.size());
      while (const std::size_t length = parser.parse(rest, limits)) {
        if (length > std::min(rest.size(), limits.bytes) || parser.arguments().size() > limits.arguments)
          std::abort();
        parsed.requests.emplace_back(parser.arguments().begin(), parser.arguments().end());
        rest.remove_prefix(length);
        begin += length;
      }
      if (rest.size() > limits.bytes + 32) std::abort();
    }
  } catch (const ProtocolError& error) {
    parsed.error = error.what();
  }
  return parsed;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  const RequestLimits limits = data[0] % 2 == 0 ? RequestLimits{} : RequestLimits{64, 4, 32};
  const std::string_view stream(reinterpret_cast<const char*>(data) + 1, size - 1);
  const Parsed whole = parse(stream, size, limits);
  if (parse(stream, 1 + data[0] / 16, limits) != whole) std::abort();

  // A request has the form of a reply that is an array of bulk strings.
  Replies again;
  for (const auto& request : whole.requests) {
    again.array(request.size());
    for (const std::string& argument : request) again.bulk(argument);
  }
  if (parse(again.bytes, again.bytes.size(), {}) != Parsed{whole.requests}) std::abort();
  return 0;
}
