#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "server/http/message.hpp"
#include "server/listen_address.hpp"
#include "server/tls_identity.hpp"

namespace seine {

struct HttpLimits {
  std::uint32_t head_bytes = 32 << 10;  // room for the longest URL, escaped once more
  std::uint64_t body_bytes = 4 << 20;
  // Of all bodies that are being read or answered, and all replies that are not read yet. Past it the clients
  // that are slowest to read are closed, and then a POST is refused.
  std::uint64_t held_bytes = 256 << 20;
  std::size_t workers = 4;  // requests that are answered at a time
  // One more closes the connection that has waited longest for its client.
  std::size_t connections = 64;
  std::chrono::milliseconds idle = std::chrono::seconds(60);  // between requests
  std::chrono::milliseconds head = std::chrono::seconds(10);
  std::chrono::milliseconds body = std::chrono::seconds(30);  // a request's, and again a reply's
};

struct HttpService;

// HTTP/1.1 on threads of its own: one for all sockets, and a few that run the routes. A route gets a
// whole request and gives a whole reply, so no client can make it wait.
class HttpServer {
 public:
  // Takes the port, or throws std::runtime_error. Clients wait until `serve`. `token` may be empty.
  HttpServer(const ListenAddress&, std::string token, HttpLimits = {},
             std::shared_ptr<const TlsIdentity> = nullptr);
  // Waits for the routes that are running, and gives their replies a second to leave.
  ~HttpServer();

  // Once.
  void serve(Routes);
  // With the port that it got.
  const ListenAddress& address() const { return address_; }
  std::string url() const { return scheme_ + address_.authority() + '/'; }

 private:
  const char* scheme_;
  std::unique_ptr<HttpService> service_;
  ListenAddress address_;
};

}  // namespace seine
