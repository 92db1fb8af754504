#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <memory>

namespace seine {

// An Asio loop on a thread of its own, as far as libcurl and c-ares need one. Only `post` and `stop`
// are for other threads, until `stop` has returned.
class EventLoop {
 public:
  // `on_failure` takes any exception that a handler lets out.
  explicit EventLoop(std::function<void(std::exception_ptr)> on_failure);
  ~EventLoop();

  void post(std::function<void()> handler);
  // Waits for the thread. No handler runs afterwards.
  void stop();

  struct Readiness {
    bool read = false;
    bool write = false;
  };
  // Calls `handler` for as long as the socket is ready in a wanted way, and replaces an earlier watch.
  // Wanting nothing ends the watch, which has to happen before the socket is closed.
  void watch(int socket, Readiness wanted, std::function<void(Readiness)> handler);
  // Wants nothing for now, and keeps the watch. A connection that is used again then costs no system call.
  void suspend(int socket);

  class Timer {
   public:
    Timer(EventLoop&, std::function<void()> handler);
    ~Timer();
    // The handler runs after `wait` at the latest. It may run sooner, so it checks what is due.
    void at_most(std::chrono::microseconds wait);

   private:
    struct State;
    std::unique_ptr<State> state_;
  };

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace seine
