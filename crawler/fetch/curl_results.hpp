// What libcurl and the head tell of a transfer, in our terms.
#pragma once

#include <curl/curl.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "crawler/fetch/response.hpp"

namespace seine {

template <class Value>
Value info_of(CURL* easy, CURLINFO which) {
  Value value{};
  curl_easy_getinfo(easy, which, &value);
  return value;
}

// Fills in all that a head says, whose `lines` are those of `last_head`. Returns its Set-Cookie values.
std::vector<std::string> read_head(int status, std::span<const std::string> lines, std::time_t now,
                                   Response&);
Duration time_to_first_byte(CURL* easy);

// Seconds or a date (RFC 9110, section 10.2.3). A date is held against the response's own Date, if it
// has one, since the server's clock may be off.
std::optional<Duration> parse_retry_after(const std::string& value, const std::string& date, std::time_t now);

// For a transfer that did not end well, as far as that is the site's doing. Call `read_head` first, if there
// was a whole head.
Fault fault_of(CURLcode, CURL* easy, const Outcome&, Duration timeout);
// libcurl's words for it, in printable ASCII: they may quote the server.
std::string detail_of(CURLcode, const char* error_buffer);

}  // namespace seine
