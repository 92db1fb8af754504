#include "server/http/server.hpp"

#include <arpa/inet.h>
#include <poll.h>
#include <unistd.h>

#include "tests/support/catch.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

class Client {
 public:
  explicit Client(const HttpServer& server) {
    const sockaddr_in address{AF_INET, htons(server.address().port), {htonl(INADDR_LOOPBACK)}};
    REQUIRE(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
  }
  Client(const Client&) = delete;
  ~Client() { close(socket_); }

  bool send(std::string_view bytes) const {
    return ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL) > 0;
  }
  bool hears_within(std::chrono::milliseconds time) const {
    pollfd waiting{socket_, POLLIN};
    return poll(&waiting, 1, static_cast<int>(time.count())) == 1;
  }
  // Up to `end`, or until the server hangs up.
  std::string read(std::string_view end = "\x04") const {
    std::string all;
    for (char c = 0; !all.ends_with(end); all += c) {
      if (!hears_within(10s)) FAIL("the server neither answers nor hangs up");
      if (recv(socket_, &c, 1, 0) != 1) break;
    }
    return all;
  }
  // How many bytes come until the server hangs up.
  std::size_t drain() const {
    std::vector<char> piece(1 << 20);
    std::size_t total = 0;
    for (ssize_t size = 0; (size = recv(socket_, piece.data(), piece.size(), 0)) > 0;) total += size;
    return total;
  }

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM, 0);
};

constexpr std::size_t large_bytes = 24 << 20;  // more than the sockets hold

struct EchoServer : HttpServer {
  explicit EchoServer(HttpLimits limits = {}) : HttpServer({}, "", limits) {
    serve({{"POST", "/echo", [](const HttpRequest& request) { return HttpReply{'<' + request.body + '>'}; }},
           {"GET", "/page", [](const HttpRequest&) { return HttpReply{"<page>"}; }},
           {"GET", "/large", [](const HttpRequest&) { return HttpReply{std::string(large_bytes, 'a')}; }},
           {"GET", "/fault", [](const HttpRequest&) -> HttpReply { throw std::runtime_error("a fault"); }}});
  }
};

TEST_CASE("A head or a body that trickles in is cut off") {
  const bool in_body = GENERATE(false, true);
  const EchoServer server(in_body ? HttpLimits{.body = 100ms} : HttpLimits{.head = 100ms});
  const Client client(server);
  client.send(in_body ? "POST /echo HTTP/1.1\r\nContent-Length: 9999\r\n\r\n" : "GET /page HTTP/1.1\r\nA: ");
  int sent = 0;
  while (sent < 250 && client.send("a") && !client.hears_within(20ms)) ++sent;
  CHECK(sent < 250);
  CHECK(client.read().empty());
}

TEST_CASE("A connection carries many requests, and is closed when idle") {
  const EchoServer server({.idle = 50ms});
  const Client client(server);
  client.send(
      "HEAD /page HTTP/1.1\r\n\r\nGET /fault HTTP/1.1\r\n\r\n"
      "POST /echo HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n1\r\nb\r\n0\r\n\r\n");
  CHECK(client.read("\r\n\r\n").find("Content-Length: 6\r\n") != std::string::npos);
  CHECK(client.read(R"({"error":"a fault"})").starts_with("HTTP/1.1 500"));
  CHECK(client.read().ends_with("<ab>"));
}

TEST_CASE("A body is asked for only if it may be sent") {
  const EchoServer server({.body_bytes = 10});
  const Client small(server);
  small.send("POST /echo HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n");
  CHECK(small.read("\r\n\r\n") == "HTTP/1.1 100 Continue\r\n\r\n");
  small.send("ab");
  CHECK(small.read("<ab>").starts_with("HTTP/1.1 200"));

  const Client large(server);
  large.send("POST /echo HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 11\r\n\r\n");
  CHECK(large.read().starts_with("HTTP/1.1 413"));
}

TEST_CASE("Past the limit on all that is held, the oldest unread reply gives way") {
  const EchoServer server({.held_bytes = 2 * large_bytes + 1000});
  const std::array deaf{Client(server), Client(server), Client(server)};
  for (const Client& client : deaf) {
    client.send("GET /large HTTP/1.1\r\nConnection: close\r\n\r\n");
    REQUIRE(client.hears_within(10s));
  }
  const Client poster(server);
  poster.send("POST /echo HTTP/1.1\r\nContent-Length: 2000\r\n\r\n" + std::string(2000, 'a'));
  CHECK(poster.read("\r\n").starts_with("HTTP/1.1 200"));
  CHECK(deaf[0].drain() < large_bytes);
  CHECK(deaf[1].drain() < large_bytes);
  CHECK(deaf[2].drain() > large_bytes);
}

TEST_CASE("A body counts by its announced length, and a chunked one as it arrives") {
  const EchoServer server({.body_bytes = 100, .held_bytes = 110});
  const auto status_for = [&](const std::string& rest) {
    const Client client(server);
    client.send("POST /echo HTTP/1.1\r\n" + rest);
    return client.read("\r\n").substr(9, 3);
  };
  const Client slow(server);
  slow.send("POST /echo HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 100\r\n\r\n");
  slow.read("\r\n\r\n");
  CHECK(status_for("Content-Length: 11\r\n\r\n") == "503");
  CHECK(status_for("Transfer-Encoding: chunked\r\n\r\n6\r\n123456\r\n5\r\n12345\r\n") == "503");
  CHECK(status_for("Transfer-Encoding: chunked\r\n\r\n5\r\n12345\r\n5\r\n12345\r\n0\r\n\r\n") == "200");
}

TEST_CASE("What is not HTTP gets a 400") {
  const EchoServer server;
  const Client client(server);
  client.send("\x16\x03\x01 hello\r\n\r\n");
  CHECK(client.read().starts_with("HTTP/1.1 400"));
}

TEST_CASE("One connection too many closes the one that has waited longest") {
  const EchoServer server({.connections = 2, .head = 1h});
  const Client oldest(server);
  const Client second(server);
  const Client newest(server);
  CHECK(oldest.read().empty());
  for (const Client* client : {&second, &newest}) {
    client->send("GET /page HTTP/1.1\r\n\r\n");
    CHECK(client->read("<page>").starts_with("HTTP/1.1 200"));
  }
}

}  // namespace
}  // namespace seine
