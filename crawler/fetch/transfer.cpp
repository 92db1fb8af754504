#include "crawler/fetch/transfer.hpp"

#include <algorithm>
#include <new>

#include "crawler/fetch/curl_results.hpp"
#include "crawler/fetch/request.hpp"
#include "crawler/media_type.hpp"
#include "crawler/robots/robots.hpp"
#include "crawler/sitemap/sitemap.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

constexpr Duration connect_timeout = 15s;
constexpr long seconds_without_a_byte = 30;
constexpr std::size_t usual_head_bytes = 1000;
constexpr long receive_buffer_bytes = 96 << 10;  // under the size that malloc maps afresh each time

long milliseconds(Duration duration) {
  return std::chrono::ceil<std::chrono::milliseconds>(duration).count();
}

template <class List>
void append(List& list, const std::string& line) {
  curl_slist* longer = curl_slist_append(list.get(), line.c_str());
  if (longer == nullptr) throw std::bad_alloc();
  if (!list) list.reset(longer);
}

bool is_wanted(std::string_view type, const std::vector<std::string>& wanted) {
  return wanted.empty() || type.empty() || format_of(type) == Format::html ||
         std::any_of(wanted.begin(), wanted.end(), [&](std::string_view pattern) {
           return pattern.ends_with('*') ? type.starts_with(pattern.substr(0, pattern.find('*')))
                                         : type == pattern;
         });
}

}  // namespace

Transfer::Transfer(const FetchOptions& options, Connections& connections)
    : options_(options), connections_(connections) {
  CURL* easy = handle();
  if (easy == nullptr) throw std::bad_alloc();
  curl_easy_setopt(easy, CURLOPT_PRIVATE, this);
  curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, error_.data());
  curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
  curl_easy_setopt(easy, CURLOPT_HTTP_CONTENT_DECODING, 0L);
  curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
  curl_easy_setopt(easy, CURLOPT_DNS_CACHE_TIMEOUT, 1L);  // it holds only addresses, and is searched linearly
  curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, receive_buffer_bytes);
  curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, milliseconds(options.timeout));
  curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, milliseconds(std::min(options.timeout, connect_timeout)));
  curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, seconds_without_a_byte);
  // libcurl parses the certificate bundle once only if it has no folder of certificates as well.
  curl_easy_setopt(easy, CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  if (!options.ca_file.empty()) curl_easy_setopt(easy, CURLOPT_CAINFO, options.ca_file.c_str());
  // A shared jar alone only collects cookies. It takes a file's name, even an empty one, to have them sent.
  if (options.cookies) curl_easy_setopt(easy, CURLOPT_COOKIEFILE, "");

  const curl_write_callback on_head = [](char* bytes, std::size_t, std::size_t size, void* self) noexcept {
    return static_cast<Transfer*>(self)->take_head({bytes, size}) ? size : 0;
  };
  const curl_write_callback on_body = [](char* bytes, std::size_t, std::size_t size, void* self) noexcept {
    return static_cast<Transfer*>(self)->take_body({bytes, size}) ? size : 0;
  };
  // The last moment before a request is sent: connecting may have taken long, or the process was stopped.
  const curl_prereq_callback on_connected = [](void* self, char*, char*, int, int) noexcept {
    return static_cast<Transfer*>(self)->is_permitted() ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
  };
  // NOLINTBEGIN(bugprone-exception-escape): nothing may unwind through libcurl
  const curl_sockopt_callback on_socket = [](void* self, curl_socket_t socket, curlsocktype) noexcept {
    const auto& transfer = *static_cast<Transfer*>(self);
    if (!transfer.connections_.add(socket)) curl_easy_setopt(transfer.handle(), CURLOPT_FORBID_REUSE, 1L);
    return CURL_SOCKOPT_OK;
  };
  const curl_closesocket_callback on_close = [](void* all, curl_socket_t socket) noexcept {
    return static_cast<Connections*>(all)->close(socket);
  };
  // NOLINTEND(bugprone-exception-escape)
  curl_easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, on_socket);
  curl_easy_setopt(easy, CURLOPT_SOCKOPTDATA, this);
  curl_easy_setopt(easy, CURLOPT_CLOSESOCKETFUNCTION, on_close);
  curl_easy_setopt(easy, CURLOPT_CLOSESOCKETDATA, &connections);
  curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_connected);
  curl_easy_setopt(easy, CURLOPT_PREREQDATA, this);
  curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_head);
  curl_easy_setopt(easy, CURLOPT_HEADERDATA, this);
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
  curl_easy_setopt(easy, CURLOPT_WRITEDATA, this);
}

void Transfer::begin(std::shared_ptr<Visit> visit, const std::string& proxy, CookieJars* jars,
                     bool until_close) {
  visit_ = std::move(visit);
  const Lease& lease = visit_->lease;
  const UrlView url(lease.url);
  head_bytes_ = 0;
  head_complete_ = body_begun_ = false;
  body_limit_ = lease.kind == LeaseKind::robots    ? max_robots_bytes
                : lease.kind == LeaseKind::sitemap ? max_sitemap_bytes
                                                   : options_.max_body;

  const std::vector<std::string> secrets = secret_headers(options_, url);
  const bool usual = secrets.empty() && !until_close && lease.validators.etag.empty() &&
                     lease.validators.last_modified.empty();
  if (!std::exchange(has_usual_headers_, usual) || !usual) {
    headers_.reset();
    for (const std::string& line : open_headers(options_, lease.validators)) append(headers_, line);
    for (const std::string& line : secrets) append(headers_, line);
    if (until_close) append(headers_, "Connection: close");
  }
  route_.reset();
  if (const std::string& address = visit_->response.outcome.address; proxy.empty() && address != url.name()) {
    append(route_, address.find(':') == std::string::npos ? "::" + address + ':' : "::[" + address + "]:");
  }

  CURL* easy = handle();
  curl_easy_setopt(easy, CURLOPT_URL, lease.url.c_str());
  curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, 0L);
  curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers_.get());
  curl_easy_setopt(easy, CURLOPT_CONNECT_TO, route_.get());
  curl_easy_setopt(easy, CURLOPT_PROXY, proxy.c_str());
  curl_easy_setopt(easy, CURLOPT_IGNORE_CONTENT_LENGTH, until_close ? 1L : 0L);
  curl_easy_setopt(easy, CURLOPT_PIPEWAIT, url.secure() ? 1L : 0L);  // rather share an HTTP/2 connection
  if (jars != nullptr) jar_ = jars->attach(easy, url);
  visit_->response.head.reserve(usual_head_bytes);
  visit_->response.through_proxy = !proxy.empty();
  visit_->response.start = std::chrono::system_clock::now();
}

bool Transfer::is_permitted() {
  if (!has_permit() || visit_->lease.permit->holds()) return true;
  visit_->response.outcome.cut_off = true;
  return abort(Fault::deferred, {});
}

bool Transfer::take_head(std::string_view line) {
  head_bytes_ += line.size();
  if (head_bytes_ > max_head_bytes) return abort(Fault::bad_reply, "the headers are longer than 128 KiB");
  if (head_complete_) return true;  // a trailer
  std::string& head = visit_->response.head;
  head += line;
  if (line == "\r\n" || line == "\n") {
    head_complete_ = info_of<long>(handle(), CURLINFO_RESPONSE_CODE) >= 200;
    if (!head_complete_) head.clear();
  }
  return true;
}

bool Transfer::begin_body() {
  if (!head_complete_) return abort(Fault::bad_reply, "the server switches to another protocol");
  const Lease& lease = visit_->lease;
  const char* header = info_of<const char*>(handle(), CURLINFO_CONTENT_TYPE);
  const std::string type = media_type_of(header != nullptr ? header : "");
  const bool plain_page = lease.kind == LeaseKind::page && lease.depth > 0;  // a seed may be a sitemap
  const bool success = info_of<long>(handle(), CURLINFO_RESPONSE_CODE) / 100 == 2;
  const bool leads_on = lease.kind != LeaseKind::page || (!plain_page && suggests_sitemap(type, lease.url));
  if (success && !leads_on && !is_wanted(type, options_.types)) {
    return abort(Fault::unwanted_type, "its type is not among --types");
  }
  const bool may_hold_links =
      !plain_page || format_of(type) != Format::other || suggests_sitemap(type, lease.url);
  keep_body_ = options_.keep_all_bodies || (success && may_hold_links);
  const auto announced = info_of<curl_off_t>(handle(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T);
  if (keep_body_ && announced > 0) visit_->response.body.expect(announced);
  return true;
}

bool Transfer::take_body(std::string_view bytes) try {
  if (!std::exchange(body_begun_, true) && !begin_body()) return false;
  Response& response = visit_->response;
  const std::string_view taken = bytes.substr(0, body_limit_ - response.outcome.bytes);
  response.outcome.bytes += taken.size();
  if (keep_body_) response.body.append(taken, options_.body_folder);
  return taken.size() == bytes.size() ||
         abort(Fault::too_large, "the body is longer than " + std::to_string(body_limit_) + " bytes");
} catch (...) {
  failure_ = std::current_exception();
  return false;
}

bool Transfer::abort(Fault fault, std::string detail) {
  visit_->response.outcome.fault = fault;
  visit_->response.outcome.detail = std::move(detail);
  return false;
}

std::shared_ptr<Visit> Transfer::end(CURLcode code) {
  if (failure_) std::rethrow_exception(failure_);
  Response& response = visit_->response;
  response.body.finish();
  Outcome& outcome = response.outcome;
  outcome.elapsed = Duration(info_of<curl_off_t>(handle(), CURLINFO_TOTAL_TIME_T));
  const std::size_t cookies_set = head_complete_ ? read_headers(handle(), response) : 0;
  if (jar_) CookieJars::detach(handle(), *std::exchange(jar_, nullptr), cookies_set);
  outcome.set_cookie = options_.cookies && cookies_set > 0;

  if (outcome.cut_off) {
    outcome.status = 0;
  } else if (outcome.status == 407 && response.through_proxy) {
    outcome.status = 0;
    abort(Fault::proxy, "the proxy wants a user name and password that it accepts");
  } else if (outcome.fault == Fault::none && (code != CURLE_OK || !head_complete_)) {
    abort(fault_of(code, handle(), response, options_.timeout),
          detail_of(code == CURLE_OK ? CURLE_WEIRD_SERVER_REPLY : code, error_.data()));
  }
  return std::move(visit_);
}

}  // namespace seine
