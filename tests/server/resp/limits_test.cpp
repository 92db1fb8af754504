#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include "server/resp/server.hpp"
#include "tests/server/resp/rig.hpp"
#include "tests/support/catch.hpp"

namespace seine::resp {
namespace {

using namespace std::chrono_literals;
using test::TempFolder;

class Socket {
 public:
  explicit Socket(const Server& server) {
    const sockaddr_in address{.sin_family = AF_INET,
                              .sin_port = htons(server.address().port),
                              .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const timeval patience{.tv_sec = 20};
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
      setsockopt(descriptor_, SOL_SOCKET, option, &patience, sizeof patience);
    REQUIRE(connect(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
  }
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket() { close(descriptor_); }

  bool send(std::string_view bytes) const {
    return ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL) > 0;
  }
  // "closed" once the server has hung up.
  std::string receive() const {
    std::string bytes(100, '\0');
    const ssize_t size = recv(descriptor_, bytes.data(), bytes.size(), 0);
    return size > 0 ? bytes.substr(0, size) : size == 0 || errno == ECONNRESET ? "closed" : "silent";
  }
  std::string ask(const std::string& line) const { return send(line + '\n') ? receive() : "closed"; }

 private:
  const int descriptor_ = socket(AF_INET, SOCK_STREAM, 0);
};

TEST_CASE("a client that does not read is not read from, and loses no reply") {
  const TempFolder folder;
  Rig rig(folder.path(), {}, {.unsent_bytes = 700});
  Client client(rig);
  CHECK(client.send(repeated("PING\n", 1000)) == 0);
  CHECK_FALSE(client.buffers.wants_input());
  CHECK(client.buffers.memory() < 1000);
  for (int i = 0; i < 10; ++i) {
    CHECK(client.take() + ' ' == repeated("+PONG ", 100));
    client.resume();
  }
  CHECK(client.buffers.wants_input());
  CHECK(client.buffers.is_at_rest());
}

TEST_CASE("a slow pipeline gives way to other clients") {
  const TempFolder folder;
  Rig rig(folder.path());
  Client client(rig);
  const std::string requests = repeated("BF.RESERVE k 0.01 100\nDEL k\n", 500);
  client.buffers.received(requests.copy(client.buffers.input_space().data(), requests.size()));
  client.buffers.run_requests(Writer::caller);
  CHECK(client.buffers.awaits_turn());
  const std::string early = client.take();
  client.resume();
  CHECK(early + ' ' + client.ask("PING") == repeated("+OK :1 ", 500) + "+PONG");
}

TEST_CASE("a transaction and its reply have limits") {
  const TempFolder folder;
  Rig rig(folder.path(), {}, {.request = {.bytes = 1024}});
  Client client(rig);
  CHECK(client.ask("MULTI\nBF.ADD k a\nBF.MADD k" + items(0, 200) + "\nBF.ADD k b\nEXEC\nEXISTS k") ==
        "+OK +QUEUED -ERR a transaction can have at most 1.0 KiB +QUEUED "
        "-EXECABORT Transaction discarded because of previous errors. :0");
  client.ask("MULTI\n" + repeated("INFO\n", 10) + "BF.ADD k a");
  CHECK(client.ask("EXEC\nBF.CARD k") ==
        "-ERR the transaction was run, but its replies are dropped: they can have at most 1.0 KiB :1");
}

TEST_CASE("the filters never pass their memory, and take what is freed") {
  const TempFolder folder;
  const std::uint64_t limit = GENERATE(10'000, 25'000, 70'000, 300'000);
  const std::string add = GENERATE("BF.MADD k", "CF.INSERTNX k ITEMS");
  Rig rig(folder.path(), {.memory = limit});
  Client client(rig);
  std::string replies;
  int next = 0;
  for (; replies.find('-') == std::string::npos; next += 2000)
    replies = client.ask(add + items(next, next + 2000));
  CHECK(rig.store.report().memory <= limit);
  CHECK(rig.store.report().memory > limit / 4);
  CHECK(client.ask(add + " 0") == "*1 :0");
  CHECK(client.ask("BF.RESERVE other 1e-9 1000000").starts_with("-OOM the filters can use at most"));
  CHECK(client.ask("DEL k\nCF.ADD other a") == ":1 :1");
  CHECK(rig.store.report().memory == 8192);
}

TEST_CASE("copies of one item cannot blow a cuckoo filter up") {
  const TempFolder folder;
  Rig rig(folder.path());
  Client client(rig);
  CHECK(client.ask(repeated("CF.ADD k a\n", 257) + "CF.COUNT k a\nCF.ADD k b") ==
        repeated(":1 ", 256) + "-Maximum expansions reached :256 :1");
  CHECK(rig.store.report().memory < 300'000);
}

TEST_CASE("a server closes those who stall, and goes on serving") {
  const TempFolder folder;
  Server server(ListenAddress{});
  server.serve({.folder = folder.path(), .token = "t", .limits = {.unsent_bytes = 1000, .stalled = 300ms}});
  const Socket resting(server), stranger(server), halfway(server), deaf(server);
  for (const Socket* socket : {&resting, &halfway, &deaf}) REQUIRE(socket->ask("AUTH t") == "+OK\r\n");
  halfway.send("*1\r\n$4\r\nPI");
  const std::string requests = repeated("INFO\n", 10'000);
  while (deaf.send(requests)) continue;
  CHECK(errno != EAGAIN);
  CHECK(stranger.receive() == "closed");
  CHECK(halfway.receive() == "closed");
  CHECK(resting.ask("PING") == "+PONG\r\n");
}

TEST_CASE("when all buffers together are too large, their largest holder is closed") {
  const TempFolder folder;
  Server server(ListenAddress{});
  server.serve({.folder = folder.path(), .limits = {.buffer_bytes = 1 << 20}});
  const Socket modest(server), greedy(server);
  modest.send("*2\r\n$6\r\nEXISTS\r\n$200000\r\n" + std::string(200'000, 'x'));
  greedy.send("*1\r\n$9000000\r\n" + std::string(2 << 20, 'x'));
  CHECK(greedy.receive() == "closed");
  CHECK(modest.ask("\r") == ":0\r\n");
}

}  // namespace
}  // namespace seine::resp
