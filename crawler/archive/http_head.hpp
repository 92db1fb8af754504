// Heads of HTTP messages, and of WARC records, which have the same form: a first line, fields, a blank line.
#pragma once

#include <string>
#include <string_view>

#include "crawler/archive/exchange.hpp"

namespace seine {

struct StoredHead {
  // A head of HTTP/1 that is true of the stored body. A field that is not keeps its value under a name that
  // begins with "X-Crawler-".
  std::string text;
  // For WARC-Protocol: "http/1.1", "h2". Empty if the head did not say.
  std::string_view protocol;
};

StoredHead stored_response_head(const Exchange& exchange);
// Ends with exactly one blank line.
std::string stored_request_head(const Exchange& exchange);

// With its blank line; all of `message` if there is none.
std::size_t head_length(std::string_view message);
// The values of every field of this name, joined by ", ".
std::string field_of(std::string_view head, std::string_view name);
int status_of(std::string_view head);

}  // namespace seine
