#include "crawler/fetch/curl_results.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <functional>

#include "base/ascii.hpp"
#include "crawler/parse/http_head.hpp"
#include "crawler/parse/media_type.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_robots_tags = 16;
constexpr std::size_t longest_validator = 256;

bool is_printable(char c) { return c >= ' ' && c < 0x7F; }

std::string first_value(std::span<const std::string> lines, std::string_view name) {
  for (const std::string& line : lines) {
    if (!ascii::starts_with(line, name)) continue;
    if (const Field field = split_field(line); field.name.size() == name.size())
      return std::string(field.value);
  }
  return {};
}

// It is stored, and sent back in a header.
std::string as_validator(const std::string& value) {
  return value.size() <= longest_validator && std::ranges::all_of(value, is_printable) ? value : "";
}

Fault fault_of_connecting(CURL* easy) {
  const long error = info_of<long>(easy, CURLINFO_OS_ERRNO);
  const bool ours = error == ENETUNREACH || error == ENETDOWN || error == EADDRNOTAVAIL;
  return ours ? Fault::no_route : Fault::connect;
}

}  // namespace

std::vector<std::string> read_head(int status, std::span<const std::string> lines, std::time_t now,
                                   Response& response) {
  std::vector<std::string> set_cookies;
  for (const std::string& line : lines) {
    const auto [name, value] = split_field(line);
    if (value.empty()) continue;
    if (ascii::same(name, "Content-Type")) {
      response.content_type = value;
    } else if (ascii::same(name, "Set-Cookie")) {
      set_cookies.emplace_back(value);
    } else if (ascii::same(name, "X-Robots-Tag") && response.robots_tags.size() < most_robots_tags) {
      response.robots_tags.emplace_back(value);
    } else if (ascii::same(name, "Link")) {
      response.links.append(value) += ',';
    } else if (ascii::same(name, "Referrer-Policy")) {
      response.referrer_policy.append(value) += ',';
    }
  }
  Outcome& outcome = response.outcome;
  outcome.status = static_cast<std::uint16_t>(status);
  outcome.type = media_type_of(response.content_type);
  outcome.validators = {as_validator(first_value(lines, "ETag")),
                        as_validator(first_value(lines, "Last-Modified"))};
  if (status >= 300) {
    response.location = first_value(lines, "Location");
    outcome.retry_after =
        parse_retry_after(first_value(lines, "Retry-After"), first_value(lines, "Date"), now);
  }
  response.refresh = first_value(lines, "Refresh");
  return set_cookies;
}

Duration time_to_first_byte(CURL* easy) {
  return std::max(Duration(), Duration(info_of<curl_off_t>(easy, CURLINFO_STARTTRANSFER_TIME_T) -
                                       info_of<curl_off_t>(easy, CURLINFO_PRETRANSFER_TIME_T)));
}

std::optional<Duration> parse_retry_after(const std::string& value, const std::string& date,
                                          std::time_t now) {
  constexpr double a_year = 365 * 86400;
  double seconds = 0;
  if (value.empty()) return {};
  if (value.find_first_not_of("0123456789.") == std::string::npos) {
    seconds = std::strtod(value.c_str(), nullptr);
  } else {
    const std::time_t until = curl_getdate(value.c_str(), nullptr);
    const std::time_t sent = curl_getdate(date.c_str(), nullptr);
    if (until == -1) return {};
    seconds = std::difftime(until, sent == -1 ? now : sent);
  }
  return std::chrono::ceil<Duration>(std::chrono::duration<double>(std::clamp(seconds, 0.0, a_year)));
}

Fault fault_of(CURLcode code, CURL* easy, const Outcome& outcome, Duration timeout) {
  if (outcome.status != 0) {
    const bool out_of_time = code == CURLE_OPERATION_TIMEDOUT && outcome.elapsed + 50ms >= timeout;
    return out_of_time ? Fault::too_slow : Fault::cut_body;
  }
  if (info_of<long>(easy, CURLINFO_HTTP_CONNECTCODE) >= 300) return Fault::connect;
  switch (code) {
    case CURLE_PROXY:
      return Fault::connect;
    case CURLE_COULDNT_CONNECT:
      return fault_of_connecting(easy);
    case CURLE_OPERATION_TIMEDOUT:
      return info_of<curl_off_t>(easy, CURLINFO_PRETRANSFER_TIME_T) == 0 ? Fault::connect : Fault::timeout;
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
      return Fault::certificate;
    case CURLE_SSL_CONNECT_ERROR:
      return Fault::tls;
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_PARTIAL_FILE:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
      return Fault::connection_lost;
    default:
      return Fault::bad_reply;
  }
}

std::string detail_of(CURLcode code, const char* error_buffer) {
  std::string detail(ascii::trim(*error_buffer != '\0' ? error_buffer : curl_easy_strerror(code)));
  std::replace_if(detail.begin(), detail.end(), std::not_fn(is_printable), '?');
  return detail;
}

}  // namespace seine
