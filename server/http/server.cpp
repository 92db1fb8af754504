#include "server/http/server.hpp"

#include <algorithm>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>

#include "base/ascii.hpp"
#include "base/quantities.hpp"
#include "server/http/guard.hpp"
#include "server/listener.hpp"

namespace seine {

// What all connections share. Only the listener's thread changes it.
struct HttpService {
  const std::string token;
  const HttpLimits limits;
  Routes routes;
  std::uint64_t held_bytes = 0;
  Listener listener;
  asio::thread_pool workers{limits.workers};
};

namespace {

namespace http = boost::beast::http;
using namespace std::chrono_literals;
using asio::ip::tcp;
using boost::system::error_code;

constexpr auto time_to_hang_up = 2s;
constexpr std::uint64_t small_reply_bytes = 64 << 10;  // not worth closing its connection for

// No reply may be cached, framed, embedded by another site, or taken for another type.
constexpr std::string_view security_headers =
    "Cache-Control: no-store\r\n"
    "Content-Security-Policy: frame-ancestors 'none'\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "X-Content-Type-Options: nosniff\r\n";

std::string head_of(const HttpReply& reply, bool keep_alive) {
  std::string head = "HTTP/1.1 " + std::to_string(reply.status) + ' ';
  head += http::obsolete_reason(http::int_to_status(reply.status));
  head.append("\r\nContent-Type: ").append(reply.type);
  head += "\r\nContent-Length: " + std::to_string(reply.body.size());
  head += keep_alive ? "\r\nConnection: keep-alive\r\n" : "\r\nConnection: close\r\n";
  if (reply.status == 401) head += "WWW-Authenticate: Bearer\r\n";
  if (reply.status == 503) head += "Retry-After: 1\r\n";
  if (!reply.allow.empty()) head += "Allow: " + reply.allow + "\r\n";
  return head.append(security_headers).append("\r\n");
}

HttpRequest request_of(const http::request_header<>& head) {
  std::string_view target = head.target();
  const std::string_view path = ascii::take_until(target, '?');
  return {.method = head.method() == http::verb::head ? "GET" : std::string(head.method_string()),
          .path = std::string(path),
          .query = std::string(target),
          .host = head[http::field::host],
          .origin = head[http::field::origin],
          .fetch_site = head["Sec-Fetch-Site"],
          .authorization = head[http::field::authorization]};
}

// It reads no request until the last reply has left, so a client that does not read holds one reply.
class Connection final : public ServerConnection, public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, HttpService& service)
      : ServerConnection(service.listener, std::move(socket)), service_(service) {}
  ~Connection() override { hold(0); }

  void read_head() {
    parser_.emplace();
    parser_->header_limit(service_.limits.head_bytes);
    parser_->body_limit(service_.limits.body_bytes);
    head_only_ = false;
    enter(Phase::reading, service_.limits.head);
    http::async_read_header(stream_, buffer_, *parser_, then(&Connection::admit));
  }

  void close() override {
    ServerConnection::close();
    hold(0);
  }
  void finish() override {
    if (phase_ == Phase::reading) close();
  }
  Instant deadline() const override { return phase_ == Phase::answering ? Instant::max() : deadline_; }
  Instant evictable_since() const override { return phase_ == Phase::answering ? Instant::max() : since_; }

 private:
  enum class Phase { reading, answering, writing };

  // One type for every step, since Beast compiles each operation anew for each type of handler.
  struct Step {
    void operator()(error_code error, std::size_t = 0) const {
      error ? self->fail(error) : (self.get()->*next)();
    }
    std::shared_ptr<Connection> self;
    void (Connection::*next)();
  };
  Step then(void (Connection::*next)()) { return {shared_from_this(), next}; }

  void enter(Phase phase, std::chrono::milliseconds limit) {
    phase_ = phase;
    since_ = now();
    deadline_ = since_ + limit;
  }

  void hold(std::uint64_t bytes) { service_.held_bytes += bytes - std::exchange(held_, bytes); }

  // Other clients' unread replies give way, the oldest first. False if that is not enough.
  bool hold_within_limit(std::uint64_t bytes) {
    hold(bytes);
    while (service_.held_bytes > service_.limits.held_bytes) {
      Connection* slowest = nullptr;
      for (ServerConnection* open : listener_.connections()) {
        auto* other = static_cast<Connection*>(open);
        if (other == this || other->phase_ != Phase::writing || other->held_ <= small_reply_bytes) continue;
        if (slowest == nullptr || other->since_ < slowest->since_) slowest = other;
      }
      if (slowest == nullptr) return false;
      slowest->close();
    }
    return true;
  }

  void refuse_as_busy() {
    send(error_reply(503, "the requests in progress are at their limit of " +
                              show_bytes(service_.limits.held_bytes) + ". Retry later."));
  }

  void fail(error_code error) {
    if (error == http::error::header_limit) {
      send(error_reply(431, "the request's headers are larger than the limit of " +
                                show_bytes(service_.limits.head_bytes)));
    } else if (error == http::error::body_limit || error == http::error::buffer_overflow) {
      send(error_reply(
          413, "the request's body is larger than the limit of " + show_bytes(service_.limits.body_bytes)));
    } else if (error.category() == make_error_code(http::error::bad_method).category() &&
               error != http::error::end_of_stream) {
      send(error_reply(400, "the request is not valid HTTP/1.1: " + error.message()));
    }
  }

  // Before the body, so that no memory goes to a request that will be refused.
  void admit() {
    request_ = request_of(parser_->get());
    head_only_ = parser_->get().method() == http::verb::head;
    route_ = nullptr;
    std::string allow;
    for (const Route& route : service_.routes) {
      if (route.path != request_.path) continue;
      allow.append(allow.empty() ? "" : ", ").append(route.method == "GET" ? "GET, HEAD" : route.method);
      if (route.method == request_.method) route_ = &route;
    }
    try {
      check_access(request_, service_.token, route_ != nullptr && route_->open);
    } catch (const HttpError& error) {
      return send(error_reply(error.status, error.what()));
    }
    if (allow.empty()) return send(error_reply(404, "there is no such route"));
    if (route_ == nullptr) {
      HttpReply reply = error_reply(405, request_.path + " takes " + allow);
      reply.allow = allow;
      return send(std::move(reply));
    }
    if (route_->method == "GET")
      return parser_->is_done() ? dispatch() : send(error_reply(400, "a GET request must have no body"));

    if (!hold_within_limit(parser_->content_length().value_or(0))) return refuse_as_busy();
    if (parser_->is_done()) return dispatch();

    enter(Phase::reading, service_.limits.body);
    // Beast reads only as much as the buffer has room for, which at first is 512 bytes.
    buffer_.reserve(
        std::min<std::uint64_t>(parser_->content_length().value_or(UINT64_MAX), buffer_.max_size()));
    if (!ascii::same(parser_->get()[http::field::expect], "100-continue")) return read_body();
    head_ = "HTTP/1.1 100 Continue\r\n\r\n";
    write(&Connection::read_body);
  }

  // A chunked body announces no length, and counts as it arrives.
  void read_body() {
    if (const std::size_t size = parser_->get().body().size(); size > held_ && !hold_within_limit(size))
      return refuse_as_busy();
    if (parser_->is_done()) return dispatch();
    http::async_read_some(stream_, buffer_, *parser_, then(&Connection::read_body));
  }

  void dispatch() {
    if (listener_.is_stopping()) return;
    phase_ = Phase::answering;
    request_.body = std::move(parser_->get().body());
    asio::post(service_.workers, [self = shared_from_this(),
                                  busy = asio::make_work_guard(listener_.loop())]() mutable {
      HttpReply reply = reply_of(*self->route_, self->request_);
      // Handed over, so that only the listener's thread ever destroys a connection.
      asio::post(busy.get_executor(), [owner = std::move(self), made = std::move(reply)]() mutable {
        owner->send(std::move(made));
      });
    });
  }

  void send(HttpReply reply) {
    const bool keep_alive = parser_->is_done() && parser_->keep_alive() && !listener_.is_stopping();
    head_ = head_of(reply, keep_alive);
    if (!head_only_) body_ = std::move(reply.body);
    hold(body_.size());
    if (held_ > small_reply_bytes) hold_within_limit(held_);
    for (std::string* body : {&request_.body, &parser_->get().body()}) std::string().swap(*body);
    enter(Phase::writing, service_.limits.body);
    write(keep_alive ? &Connection::wait_for_next : &Connection::hang_up);
  }

  void write(void (Connection::*next)()) {
    asio::async_write(stream_, std::array{asio::buffer(head_), asio::buffer(body_)}, then(next));
  }

  void wait_for_next() {
    if (listener_.is_stopping()) return;
    hold(0);
    body_.clear();
    body_.shrink_to_fit();
    if (buffer_.size() > 0) return read_head();
    enter(Phase::reading, service_.limits.idle);
    constexpr std::size_t usual_head_bytes = 1024;
    stream_.async_read_some(buffer_.prepare(std::min(usual_head_bytes, buffer_.max_size())),
                            [self = shared_from_this()](error_code error, std::size_t bytes) {
                              self->buffer_.commit(bytes);
                              if (!error) self->read_head();
                            });
  }

  // Closing with bytes unread would reset the connection, and the client might lose the reply.
  void hang_up() {
    if (listener_.is_stopping()) return;
    error_code ignored;
    socket_.shutdown(tcp::socket::shutdown_send, ignored);
    enter(Phase::reading, time_to_hang_up);
    hold(0);
    body_.resize(64 << 10);
    body_.shrink_to_fit();
    discard();
  }
  void discard() { socket_.async_read_some(asio::buffer(body_), then(&Connection::discard)); }

  HttpService& service_;
  Phase phase_ = Phase::reading;
  Instant since_;
  Instant deadline_;
  boost::beast::flat_buffer buffer_{2 * std::size_t{service_.limits.head_bytes}};
  std::optional<http::request_parser<http::string_body>> parser_;
  HttpRequest request_;
  const Route* route_ = nullptr;
  bool head_only_ = false;
  std::uint64_t held_ = 0;  // its share of the service's
  std::string head_;
  std::string body_;
};

}  // namespace

HttpServer::HttpServer(const ListenAddress& address, std::string token, HttpLimits limits,
                       std::shared_ptr<const TlsIdentity> tls)
    : scheme_(tls ? "https://" : "http://"),
      service_(new HttpService{std::move(token), limits, {}, 0, Listener(std::move(tls))}),
      address_(service_->listener.bind(address)) {}

HttpServer::~HttpServer() { service_->listener.stop(); }

void HttpServer::serve(Routes routes) {
  service_->routes = std::move(routes);
  const auto accept = [&service = *service_](tcp::socket socket, std::size_t) {
    std::make_shared<Connection>(std::move(socket), service)->read_head();
  };
  service_->listener.start(accept, service_->limits.connections);
}

}  // namespace seine
