// Heads of HTTP messages, and of WARC records, which have the same form: a first line, fields, a blank line.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace seine {

// The lines of the last head, unfolded and without their ends. Interim responses and a proxy's answer come
// before it, and trailers after.
std::vector<std::string> last_head(std::string_view heads);

struct Field {
  std::string_view name;
  std::string_view value;
};
// Both are empty for a line without a colon.
Field split_field(std::string_view line);

// Whether it may be a field's name: RFC 9110, section 5.6.2.
bool is_token(std::string_view name);

// RFC 9112 section 6.3: the others have none, whatever length they state.
constexpr bool has_body(int status) { return status >= 200 && status != 204 && status != 304; }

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

// With its blank line; all of `message` if there is none.
std::size_t head_length(std::string_view message);
// The values of every field of this name, joined by ", ".
std::string field_of(std::string_view head, std::string_view name);
int status_of(std::string_view head);

}  // namespace seine
