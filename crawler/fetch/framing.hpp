#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace seine {

// How the body of an HTTP/1 reply ends, as browsers see it: with its last chunk, at its length, or else
// when the connection closes.
struct Framing {
  bool chunked = false;
  std::optional<std::uint64_t> length;
  bool transfer_encoding = false;  // the head has that field, which makes libcurl pass over a length
  bool conflicting = false;        // it gives different lengths
};

// `lines` are those of `last_head`.
Framing framing_of(int status, std::span<const std::string> lines);

}  // namespace seine
