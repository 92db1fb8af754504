#include "crawler/fetch/transfer.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>
#include <new>

#include "base/ascii.hpp"
#include "crawler/fetch/curl_results.hpp"
#include "crawler/fetch/request.hpp"
#include "crawler/parse/coding/content_coding.hpp"
#include "crawler/parse/media_type.hpp"
#include "crawler/parse/sitemap/sitemap.hpp"
#include "crawler/robots/robots.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

constexpr Duration connect_timeout = 15s;
constexpr std::chrono::seconds longest_silence = 30s;
// A page may keep a request open to wait for news, and that holds up its tab and its host.
constexpr std::chrono::seconds longest_silence_of_resource = 10s;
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
  curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, receive_buffer_bytes);
  curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, milliseconds(options.timeout));
  curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, milliseconds(std::min(options.timeout, connect_timeout)));
  curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, 1L);
  // libcurl parses the certificate bundle once only if it has no folder of certificates as well.
  curl_easy_setopt(easy, CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  if (!options.ca_file.empty()) {
    curl_easy_setopt(easy, CURLOPT_CAINFO, options.ca_file.c_str());
    curl_easy_setopt(easy, CURLOPT_PROXY_CAINFO, options.ca_file.c_str());
  }

  const curl_write_callback on_head = [](char* bytes, std::size_t, std::size_t size, void* self) noexcept {
    return static_cast<Transfer*>(self)->take_head({bytes, size}) ? size : 0;
  };
  const curl_write_callback on_body = [](char* bytes, std::size_t, std::size_t size, void* self) noexcept {
    return static_cast<Transfer*>(self)->take_body({bytes, size}) ? size : 0;
  };
  // NOLINTBEGIN(bugprone-exception-escape): nothing may unwind through libcurl
  // The last moment before a request is sent: connecting may have taken long, or the process was stopped.
  const curl_prereq_callback on_connected = [](void* self, char* address, char*, int port,
                                               int own_port) noexcept {
    auto& transfer = *static_cast<Transfer*>(self);
    transfer.note_connection(address, port, own_port);
    return transfer.is_owned() ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
  };
  // Its first call after that comes before libcurl's first try to read, which waits for no event.
  const curl_xferinfo_callback on_progress = [](void* self, curl_off_t, curl_off_t, curl_off_t,
                                                curl_off_t) noexcept {
    auto& transfer = *static_cast<Transfer*>(self);
    return std::exchange(transfer.progress_.just_sent, false) && transfer.take_over_if_needed() ? 1 : 0;
  };
  const curl_sockopt_callback on_socket = [](void* self, curl_socket_t socket, curlsocktype) noexcept {
    auto& transfer = *static_cast<Transfer*>(self);
    Progress& progress = transfer.progress_;
    progress.made_socket = socket;
    if (!transfer.route_.proxy.empty() && !progress.proxy_connected)
      progress.proxy_connected = std::make_shared<bool>(false);
    // To libcurl, a lenient transfer is over once it is connected.
    if (!transfer.connections_.add(socket, progress.proxy_connected) && !transfer.is_lenient())
      curl_easy_setopt(transfer.handle(), CURLOPT_FORBID_REUSE, 1L);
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
  curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, on_progress);
  curl_easy_setopt(easy, CURLOPT_XFERINFODATA, this);
  curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_head);
  curl_easy_setopt(easy, CURLOPT_HEADERDATA, this);
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
  curl_easy_setopt(easy, CURLOPT_WRITEDATA, this);
}

void Transfer::begin(std::shared_ptr<Visit> visit, Route route) {
  visit_ = std::move(visit);
  route_ = std::move(route);
  const Lease& lease = visit_->lease;
  const UrlView url(lease.url);
  progress_ = {.body_limit = lease.kind == LeaseKind::robots    ? max_robots_bytes
                             : lease.kind == LeaseKind::sitemap ? max_sitemap_bytes
                                                                : options_.max_body};
  set_headers();
  cookies_ =
      visit_->cookies != nullptr ? visit_->cookies->header(cookie_origin(), given_cookies_) : given_cookies_;
  if (visit_->resource && visit_->cookies != nullptr) add_page_cookies(*visit_->resource, cookies_);
  referer_ = referer_for(options_, lease);
  address_.reset();
  if (const std::string& address = visit_->response.outcome.address;
      route_.by_address && address != url.name()) {
    append(address_, address.find(':') == std::string::npos ? "::" + address + ':' : "::[" + address + "]:");
  }

  CURL* easy = handle();
  const bool http2 = route_.protocol == Protocol::any;
  curl_easy_setopt(easy, CURLOPT_URL, lease.url.c_str());
  curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, 0L);
  curl_easy_setopt(
      easy, CURLOPT_LOW_SPEED_TIME,
      static_cast<long>((visit_->resource ? longest_silence_of_resource : longest_silence).count()));
  curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers_.get());
  curl_easy_setopt(easy, CURLOPT_COOKIE, cookies_.empty() ? nullptr : cookies_.c_str());
  curl_easy_setopt(easy, CURLOPT_REFERER, referer_.empty() ? nullptr : referer_.c_str());
  curl_easy_setopt(easy, CURLOPT_CONNECT_TO, address_.get());
  // libcurl looks up no name but a proxy's, and walks through its whole cache after each transfer.
  curl_easy_setopt(easy, CURLOPT_DNS_CACHE_TIMEOUT, route_.proxy.empty() ? 0L : 1L);
  curl_easy_setopt(easy, CURLOPT_PROXY, route_.proxy.c_str());
  curl_easy_setopt(easy, CURLOPT_CONNECT_ONLY, is_lenient() ? 1L : 0L);
  curl_easy_setopt(easy, CURLOPT_HTTP_VERSION,
                   static_cast<long>(http2 ? CURL_HTTP_VERSION_NONE : CURL_HTTP_VERSION_1_1));
  curl_easy_setopt(easy, CURLOPT_PIPEWAIT, http2 && url.secure() ? 1L : 0L);  // rather share a connection
  visit_->response.head.reserve(usual_head_bytes);
  visit_->response.through_proxy = !route_.proxy.empty();
  visit_->response.start = std::chrono::system_clock::now();
}

// The user's Cookie headers are left out, to become part of the one that the jar makes.
void Transfer::set_headers() {
  const Lease& lease = visit_->lease;
  const ResourceRequest* resource = visit_->resource.get();
  const std::vector<std::string> secrets = resource == nullptr || resource->first_party
                                               ? secret_headers(options_, UrlView(lease.url))
                                               : std::vector<std::string>();
  const bool usual = resource == nullptr && secrets.empty() && lease.validators.etag.empty() &&
                     lease.validators.last_modified.empty();
  if (std::exchange(has_usual_headers_, usual) && usual) return;
  std::vector<std::string> lines = public_headers(options_, lease.validators);
  lines.insert(lines.end(), secrets.begin(), secrets.end());
  if (resource != nullptr) add_page_headers(*resource, lines);
  headers_.reset();
  host_.clear();
  given_cookies_.clear();
  for (const std::string& line : lines) {
    const auto [name, value] = split_field(line);
    if (ascii::same(name, "Host")) host_ = ascii::lower(value);
    if (!ascii::same(name, "Cookie")) {
      append(headers_, line);
    } else if (!value.empty()) {
      given_cookies_.append(given_cookies_.empty() ? "" : "; ").append(value);
    }
  }
}

void Transfer::begin_exchange() {
  const UrlView url(visit_->lease.url);
  const bool forwarded = forwards(route_.proxy, url);
  std::string request =
      "GET " + std::string(forwarded ? url.without_route() : url.target()) + " HTTP/1.1\r\n";
  const auto add = [&](std::string_view line) {
    if (!split_field(line).value.empty()) request.append(line).append("\r\n");
  };
  if (host_.empty()) add("Host: " + std::string(url.authority()));
  if (forwarded) add(proxy_authorization(route_.proxy));
  for (const curl_slist* line = headers_.get(); line != nullptr; line = line->next) add(line->data);
  add("Referer: " + referer_);
  add("Cookie: " + cookies_);
  request += "Connection: close\r\n\r\n";
  exchange_.emplace(handle(), std::move(request), lenient_parser(), time_left());
}

LenientParser Transfer::lenient_parser() {
  return {max_head_bytes, [this](std::string_view line) { return take_head(line); },
          [this](std::string_view bytes) { return take_body(bytes); }};
}

LenientExchange::Limits Transfer::time_left() const {
  return {options_.timeout - Duration(info_of<curl_off_t>(handle(), CURLINFO_TOTAL_TIME_T)), longest_silence};
}

void Transfer::note_connection(const char* address, int port, int own_port) {
  if (is_lenient() || !route_.proxy.empty() || UrlView(visit_->lease.url).secure()) return;
  const std::string ends =
      std::to_string(std::uint32_t(own_port) << 16 | std::uint32_t(port)) + ' ' + address;
  progress_.unchecked_socket = connections_.find(ends, progress_.made_socket);
  progress_.just_sent = true;
}

// libcurl drops a reply whose head breaks the rules, with all that it has read of it. A connection without
// TLS can be peeked at first, so that the server need not send such a reply again.
bool Transfer::take_over_if_needed() {
  int& socket = progress_.unchecked_socket;
  if (!connections_.has(socket)) return false;
  std::array<char, 8 << 10> start;
  const ssize_t size = ::recv(socket, start.data(), start.size(), MSG_PEEK | MSG_DONTWAIT);
  if (size <= 0) return false;
  const bool needed = needs_lenient_parser(std::string_view(start.data(), size));
  const int own = needed ? ::fcntl(socket, F_DUPFD_CLOEXEC, 0) : -1;
  socket = -1;
  if (own < 0) return false;
  route_.protocol = Protocol::lenient;
  exchange_.emplace(own, lenient_parser(), time_left());
  return true;
}

bool Transfer::is_owned() {
  if (!has_ownership() || visit_->lease.ownership->holds()) return true;
  defer(visit_->response.outcome);
  return false;
}

bool Transfer::take_head(std::string_view line) try {
  progress_.head_bytes += line.size();
  if (progress_.head_bytes > max_head_bytes)
    return abort(Fault::bad_reply, "the headers are longer than 128 KiB");
  progress_.unchecked_socket = -1;
  if (progress_.head_complete) return true;  // a trailer
  std::string& head = visit_->response.head;
  head += line;
  if (line != "\r\n" && line != "\n") return true;
  const int status =
      is_lenient() ? status_of(head) : static_cast<int>(info_of<long>(handle(), CURLINFO_RESPONSE_CODE));
  if (status >= 200) return end_head(status);
  head.clear();
  return true;
} catch (...) {
  failure_ = std::current_exception();
  return false;
}

bool Transfer::end_head(int status) {
  Response& response = visit_->response;
  const std::vector<std::string> lines = last_head(response.head);
  const std::vector<std::string> set_cookies = read_head(status, lines, std::time(nullptr), response);
  if (visit_->cookies != nullptr && !set_cookies.empty()) {
    visit_->cookies->set(set_cookies, cookie_origin(), given_cookies_);
    response.outcome.set_cookie = true;
  }
  progress_.head_complete = true;
  progress_.stray_lines = is_lenient() && std::any_of(lines.begin() + 1, lines.end(), [](const auto& line) {
                            return line.find(':') == std::string::npos;
                          });
  progress_.framing = framing_of(status, lines);
  progress_.body_complete = progress_.framing.transfer_encoding && progress_.framing.length == 0;
  return !progress_.body_complete;
}

bool Transfer::begin_body() {
  if (!progress_.head_complete) return abort(Fault::bad_reply, "the server switches to another protocol");
  const Lease& lease = visit_->lease;
  const Outcome& outcome = visit_->response.outcome;
  const std::string& type = outcome.type;
  const bool plain_page = lease.kind == LeaseKind::page && lease.depth > 0;  // a seed may be a sitemap
  const bool success = outcome.status / 100 == 2;
  const bool leads_on = lease.kind != LeaseKind::page || (!plain_page && suggests_sitemap(type, lease.url));
  if (success && !leads_on && !is_wanted(type, options_.types))
    return abort(Fault::unwanted_type, "the content type is not among --types");
  const bool may_hold_links =
      !plain_page || format_of(type) != Format::other || suggests_sitemap(type, lease.url);
  // Whether it says anything new may decide that a chain of links goes on.
  const bool may_be_judged = lease.trap_state.fruitless > 0 || !visit_->response.links.empty();
  progress_.keep_body =
      options_.keep_all_bodies || visit_->resource || (success && (may_hold_links || may_be_judged));
  if (progress_.keep_body) visit_->response.body.expect(progress_.framing.length.value_or(0));
  return true;
}

bool Transfer::take_body(std::string_view bytes) try {
  if (!std::exchange(progress_.body_begun, true) && !begin_body()) return false;
  Response& response = visit_->response;
  std::uint64_t& size = response.outcome.bytes;
  // libcurl would wait for the connection to close, where browsers go by the length.
  if (const Framing& framing = progress_.framing; framing.transfer_encoding && framing.length) {
    bytes = bytes.substr(0, *framing.length - size);
    progress_.body_complete = size + bytes.size() == *framing.length;
  }
  const std::string_view taken = bytes.substr(0, progress_.body_limit - size);
  size += taken.size();
  if (progress_.keep_body) {
    if (!claim_room()) return false;
    response.body.append(taken, options_.body_folder);
  }
  if (taken.size() == bytes.size()) return !progress_.body_complete;
  return abort(Fault::too_large,
               "the body is longer than " + std::to_string(progress_.body_limit) + " bytes");
} catch (...) {
  failure_ = std::current_exception();
  return false;
}

// For the body's own file, and for its copy in the archive.
bool Transfer::claim_room() {
  if (options_.disk == nullptr) return true;
  const auto room_for = [&](std::uint64_t size) {
    size = std::min(size, progress_.body_limit);
    return (size > Body::most_in_memory ? size : 0) + (options_.keep_all_bodies ? size : 0);
  };
  Response& response = visit_->response;
  const std::optional<std::uint64_t>& length = progress_.framing.length;
  const std::uint64_t size = std::max(response.outcome.bytes, length.value_or(0));
  if (options_.disk->raise(response.room, room_for(size))) return true;
  progress_.lacks_room = {room_for(size), room_for(length ? size : progress_.body_limit)};
  defer(response.outcome);
  return false;
}

bool Transfer::abort(Fault fault, std::string detail) {
  visit_->response.outcome.fault = fault;
  visit_->response.outcome.detail = std::move(detail);
  return false;
}

Transfer::Ended Transfer::end(CURLcode code) {
  if (failure_) std::rethrow_exception(failure_);
  Response& response = visit_->response;
  response.body.finish();
  Outcome& outcome = response.outcome;
  outcome.elapsed = Duration(info_of<curl_off_t>(handle(), CURLINFO_TOTAL_TIME_T));
  if (exchange_) outcome.elapsed += exchange_->elapsed();
  if (progress_.head_complete)
    outcome.response_time = exchange_ ? exchange_->time_to_first_byte() : time_to_first_byte(handle());

  if (code == CURLE_RECV_ERROR && ended_by_closing()) code = CURLE_OK;
  Ended ended{.lacks_room = progress_.lacks_room, .stray_lines = progress_.stray_lines};
  if (code == CURLE_OK && !progress_.head_complete) {
    abort(Fault::connection_lost, "the response ended before its headers were complete");
  } else if (code != CURLE_OK && outcome.fault == Fault::none && !progress_.body_complete) {
    note_failure(code, ended);
  } else if (outcome.fault == Fault::none && !is_lenient() && progress_.framing.transfer_encoding &&
             outcome.bytes < progress_.framing.length.value_or(0)) {
    // Under a transfer coding, the length may be the decoded one.
    if (!is_coded(field_of(response.head, "Transfer-Encoding"))) note_failure(CURLE_PARTIAL_FILE, ended);
  }
  exchange_.reset();
  progress_.unchecked_socket = -1;
  ended.visit = std::move(visit_);
  ended.route = std::move(route_);
  return ended;
}

// Many servers end such a body without TLS's closing alert. Browsers and libcurl 7 accept that, but not
// libcurl 8.
bool Transfer::ended_by_closing() const {
  const Framing& framing = progress_.framing;
  return progress_.head_complete && visit_->response.head.starts_with("HTTP/1") && !framing.chunked &&
         !framing.length && std::string_view(error_.data()).find("unexpected eof") != std::string_view::npos;
}

void Transfer::note_failure(CURLcode code, Ended& ended) {
  Response& response = visit_->response;
  abort(fault_of(code, handle(), response.outcome, options_.timeout), detail_of(code, error_.data()));
  if (progress_.head_complete) return;
  if (exchange_) {
    if (code == CURLE_OPERATION_TIMEDOUT) response.outcome.fault = Fault::timeout;
  } else if (!route_.proxy.empty()) {
    ended.proxy_fault = proxy_fault_of(code, handle(), route_.proxy, UrlView(visit_->lease.url),
                                       !progress_.proxy_connected || *progress_.proxy_connected);
    if (ended.proxy_fault != ProxyFault::none) response.outcome.fault = Fault::proxy;
  } else if (code == CURLE_COULDNT_CONNECT && progress_.made_socket < 0) {
    // There is no descriptor left, or no such family of addresses.
    response.outcome.fault = Fault::no_route;
  }
}

}  // namespace seine
