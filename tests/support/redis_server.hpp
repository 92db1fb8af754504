#pragma once

#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "storage/redis/redis_store.hpp"
#include "tests/support/temp_folder.hpp"

namespace seine::test {

// A redis-server on loopback that keeps nothing but what SAVE writes. The kernel ends it with the tests.
class RedisProcess {
 public:
  RedisProcess() : address_{{"127.0.0.1", free_port()}} {
    std::signal(SIGPIPE, SIG_IGN);
    start();
    client_.emplace(address_);
  }
  RedisProcess(const RedisProcess&) = delete;
  RedisProcess& operator=(const RedisProcess&) = delete;
  ~RedisProcess() { kill(); }

  const RedisAddress& address() const { return address_; }
  RedisClient& client() { return *client_; }
  RedisReply ask(std::initializer_list<std::string_view> words) const {
    return RedisConnection(address_.server, address_).ask(words);
  }
  // As a failover that loses all since the last SAVE.
  void go_back_to_last_save() {
    kill();
    start();
  }

 private:
  static std::uint16_t free_port() {
    const int probe = socket(AF_INET, SOCK_STREAM, 0);
    sockaddr_in place{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof place;
    auto* any = reinterpret_cast<sockaddr*>(&place);
    if (bind(probe, any, size) != 0 || getsockname(probe, any, &size) != 0)
      throw std::runtime_error("no free port");
    close(probe);
    return ntohs(place.sin_port);
  }

  void start() {
    const std::string port = std::to_string(address_.server.port);
    process_ = fork();
    if (process_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      execlp("redis-server", "redis-server", "--bind", "127.0.0.1", "--port", port.c_str(), "--dir",
             folder_.path().c_str(), "--save", "", "--logfile", "log", nullptr);
      _exit(1);
    }
    for (int tries = 0; tries < 2000; ++tries) {
      try {
        if (!ask({"DBSIZE"}).is_error()) return;
      } catch (const StoreUnavailable&) {
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    throw std::runtime_error("redis-server does not start");
  }

  void kill() const {
    ::kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
  }

  TempFolder folder_;
  RedisAddress address_;
  pid_t process_ = 0;
  std::optional<RedisClient> client_;
};

// A new, empty and claimed partition, on one server for all tests.
inline std::unique_ptr<Store> new_redis_store(const std::filesystem::path& cache_folder) {
  static RedisProcess server;
  static int crawls = 0;
  auto store =
      std::make_unique<RedisStore>(server.client(), RedisKeys{std::to_string(++crawls)}, 0, cache_folder);
  store->claim("test", std::chrono::hours(1));
  return store;
}

}  // namespace seine::test
