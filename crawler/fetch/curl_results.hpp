// What libcurl knows of a finished transfer, in our terms.
#pragma once

#include <curl/curl.h>

#include <optional>
#include <string>

#include "crawler/fetch/response.hpp"

namespace seine {

template <class Value>
Value info_of(CURL* easy, CURLINFO which) {
  Value value{};
  curl_easy_getinfo(easy, which, &value);
  return value;
}

// Fills in all that the status line and the headers say. Returns how many cookies they set.
std::size_t read_headers(CURL* easy, Response&);

// An ETag or a Last-Modified that is fit to be stored and sent back in a header, or else nothing.
std::string as_validator(std::string value);

// Seconds or a date (RFC 9110, section 10.2.3). A date is held against the response's own Date, if it
// has one, since the server's clock may be off.
std::optional<Duration> parse_retry_after(const std::string& value, const std::string& date, std::time_t now);

// For a transfer that did not end well. Call `read_headers` first, if there was a whole head.
Fault fault_of(CURLcode, CURL* easy, const Response&, Duration timeout);
// libcurl's words for it, in printable ASCII: they may quote the server.
std::string detail_of(CURLcode, const char* error_buffer);

}  // namespace seine
