#include "app/http/server.hpp"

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

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM, 0);
};

struct EchoServer : HttpServer {
  explicit EchoServer(HttpLimits limits = {}) : HttpServer({}, "", limits) {
    serve({{"POST", "/echo", [](const HttpRequest& request) { return HttpReply{'<' + request.body + '>'}; }},
           {"GET", "/page", [](const HttpRequest&) { return HttpReply{"<page>"}; }},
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

TEST_CASE("A reply that is not read counts against all requests, until its client is gone") {
  const EchoServer server({.body_bytes = 32 << 20, .held_bytes = 32 << 20});
  const auto status_for = [&](std::string_view request) {
    const Client client(server);
    client.send(request);
    return client.read("\r\n").substr(9, 3);
  };
  const char* const post = "POST /echo HTTP/1.1\r\nContent-Length: 9\r\n\r\n123456789";
  {
    const Client deaf(server);
    deaf.send("POST /echo HTTP/1.1\r\nContent-Length: 33554432\r\n\r\n" + std::string(32 << 20, 'a'));
    REQUIRE(deaf.hears_within(10s));
    CHECK(status_for(post) == "503");
    CHECK(status_for("GET /page HTTP/1.1\r\n\r\n") == "200");
  }
  int refusals = 0;
  while (refusals < 1000 && status_for(post) != "200") ++refusals;
  CHECK(refusals < 1000);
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
