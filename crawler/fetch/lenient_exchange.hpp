#pragma once

#include <curl/curl.h>

#include <chrono>
#include <optional>
#include <span>
#include <string>

#include "base/file.hpp"
#include "base/time.hpp"
#include "crawler/fetch/lenient_parser.hpp"

namespace seine {

// One request whose reply libcurl does not read.
class LenientExchange {
 public:
  struct Limits {
    Duration whole;    // from now
    Duration silence;  // without a byte
  };

  // Over a connection that libcurl has only made, with its proxy and its TLS.
  LenientExchange(CURL* easy, std::string request, LenientParser parser, Limits limits)
      : easy_(easy), unsent_(std::move(request)), parser_(std::move(parser)), limits_(limits) {}
  // Takes over a plain socket on which libcurl has sent the request, and closes it in the end.
  LenientExchange(int socket, LenientParser parser, Limits limits)
      : socket_(socket), parser_(std::move(parser)), limits_(limits) {}

  // Sends and reads what it can without waiting. Call it when the socket is ready, and now and then for the
  // limits. Once it is over, it gives what libcurl would have said of it.
  std::optional<CURLcode> advance();

  int socket() const;
  bool is_sending() const { return !unsent_.empty(); }
  Duration elapsed() const { return since(start_); }
  Duration time_to_first_byte() const { return first_byte_.value_or(Duration()); }

 private:
  using SteadyClock = std::chrono::steady_clock;

  static Duration since(SteadyClock::time_point time) {
    return std::chrono::duration_cast<Duration>(SteadyClock::now() - time);
  }
  std::optional<CURLcode> receive();
  CURLcode read(std::span<char> into, std::size_t& size) const;

  CURL* easy_ = nullptr;
  File socket_;
  std::string unsent_;
  LenientParser parser_;
  Limits limits_;
  SteadyClock::time_point start_ = SteadyClock::now();
  SteadyClock::time_point last_byte_ = start_;
  std::optional<Duration> first_byte_;
};

}  // namespace seine
