#include "crawler/fetch/curl_results.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <functional>

#include "crawler/media_type.hpp"
#include "frontier/ascii.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_lines_of_one_header = 16;  // libcurl searches all headers for each
constexpr std::size_t longest_validator = 256;

bool is_printable(char c) { return c >= ' ' && c < 0x7F; }

std::vector<std::string> header_lines(CURL* easy, const char* name) {
  std::vector<std::string> values;
  curl_header* header = nullptr;
  while (values.size() < most_lines_of_one_header &&
         curl_easy_header(easy, name, values.size(), CURLH_HEADER, -1, &header) == CURLHE_OK) {
    values.emplace_back(ascii::trim(header->value));
    if (values.size() == header->amount) break;
  }
  return values;
}

std::string first_header(CURL* easy, const char* name) {
  curl_header* header = nullptr;
  const bool found = curl_easy_header(easy, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK;
  return found ? std::string(ascii::trim(header->value)) : std::string();
}

Fault fault_of_connecting(CURL* easy, const Response& response) {
  if (response.through_proxy) return Fault::proxy;
  const long error = info_of<long>(easy, CURLINFO_OS_ERRNO);
  const bool ours = error == ENETUNREACH || error == ENETDOWN || error == EMFILE || error == ENFILE;
  return ours ? Fault::no_route : Fault::connect;
}

}  // namespace

std::size_t read_headers(CURL* easy, Response& response) {
  Outcome& outcome = response.outcome;
  outcome.status = static_cast<std::uint16_t>(info_of<long>(easy, CURLINFO_RESPONSE_CODE));
  outcome.response_time =
      std::max(Duration(), Duration(info_of<curl_off_t>(easy, CURLINFO_STARTTRANSFER_TIME_T) -
                                    info_of<curl_off_t>(easy, CURLINFO_PRETRANSFER_TIME_T)));
  if (const char* type = info_of<const char*>(easy, CURLINFO_CONTENT_TYPE)) response.content_type = type;
  outcome.type = media_type_of(response.content_type);
  outcome.validators = {as_validator(first_header(easy, "ETag")),
                        as_validator(first_header(easy, "Last-Modified"))};
  if (outcome.status >= 300) {
    response.location = first_header(easy, "Location");
    outcome.retry_after =
        parse_retry_after(first_header(easy, "Retry-After"), first_header(easy, "Date"), std::time(nullptr));
  }
  for (const std::string& coding : header_lines(easy, "Content-Encoding")) {
    response.content_encoding += (response.content_encoding.empty() ? "" : ",") + coding;
  }
  response.refresh = first_header(easy, "Refresh");
  response.robots_tags = header_lines(easy, "X-Robots-Tag");

  curl_header* cookie = nullptr;
  return curl_easy_header(easy, "Set-Cookie", 0, CURLH_HEADER, -1, &cookie) == CURLHE_OK ? cookie->amount : 0;
}

std::string as_validator(std::string value) {
  if (value.size() > longest_validator || !std::all_of(value.begin(), value.end(), is_printable))
    value.clear();
  return value;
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

Fault fault_of(CURLcode code, CURL* easy, const Response& response, Duration timeout) {
  if (response.outcome.status != 0) {
    const bool out_of_time = code == CURLE_OPERATION_TIMEDOUT && response.outcome.elapsed + 50ms >= timeout;
    return out_of_time ? Fault::too_slow : Fault::cut_body;
  }
  if (const long tunnel = info_of<long>(easy, CURLINFO_HTTP_CONNECTCODE); tunnel >= 300) {
    return tunnel == 401 || tunnel == 407 ? Fault::proxy : Fault::connect;
  }
  switch (code) {
    case CURLE_COULDNT_RESOLVE_PROXY:
      return Fault::proxy;
    case CURLE_COULDNT_RESOLVE_HOST:  // only behind a SOCKS proxy does libcurl resolve
      return Fault::no_such_host;
    case CURLE_PROXY:
      return Fault::connect;
    case CURLE_COULDNT_CONNECT:
      return fault_of_connecting(easy, response);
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
    case CURLE_OK:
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
