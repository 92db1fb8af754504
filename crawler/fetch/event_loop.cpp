#include "crawler/fetch/event_loop.hpp"

// Boost 1.81's Asio uses std::exchange without including it.
#include <utility>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <thread>
#include <unordered_map>

namespace seine {
namespace {

namespace asio = boost::asio;
using Readiness = EventLoop::Readiness;
using SteadyClock = std::chrono::steady_clock;

// The socket is borrowed: its library closes it.
struct Watch : std::enable_shared_from_this<Watch> {
  Watch(asio::io_context& context, int socket) : descriptor(context, socket) {}
  ~Watch() { descriptor.release(); }

  void arm() {
    arm(&Readiness::read, asio::posix::descriptor_base::wait_read);
    arm(&Readiness::write, asio::posix::descriptor_base::wait_write);
  }
  void arm(bool Readiness::*way, asio::posix::descriptor_base::wait_type type) {
    if (!(wanted.*way) || std::exchange(armed.*way, true)) return;
    descriptor.async_wait(type, [self = shared_from_this(), way](boost::system::error_code) {
      self->armed.*way = false;
      if (!(self->wanted.*way)) return;
      Readiness ready;
      ready.*way = true;
      const auto call = self->handler;  // it may replace itself
      call(ready);
      self->arm();
    });
  }

  asio::posix::stream_descriptor descriptor;
  Readiness wanted;
  Readiness armed;
  std::function<void(Readiness)> handler;
};

}  // namespace

struct EventLoop::State {
  asio::io_context context{1};
  asio::executor_work_guard<asio::io_context::executor_type> guard = asio::make_work_guard(context);
  std::unordered_map<int, std::shared_ptr<Watch>> watches;
  std::thread thread;
};

EventLoop::EventLoop(std::function<void(std::exception_ptr)> on_failure) : state_(std::make_unique<State>()) {
  state_->thread = std::thread([&context = state_->context, on_failure = std::move(on_failure)] {
    try {
      context.run();
    } catch (...) {
      on_failure(std::current_exception());
    }
  });
}

EventLoop::~EventLoop() { stop(); }

void EventLoop::post(std::function<void()> handler) { asio::post(state_->context, std::move(handler)); }

void EventLoop::stop() {
  state_->context.stop();
  if (state_->thread.joinable()) state_->thread.join();
}

void EventLoop::watch(int socket, Readiness wanted, std::function<void(Readiness)> handler) {
  std::shared_ptr<Watch>& watch = state_->watches[socket];
  if (!wanted.read && !wanted.write) {
    if (watch) {
      watch->wanted = {};
      watch->descriptor.release();
    }
    state_->watches.erase(socket);
    return;
  }
  if (!watch) watch = std::make_shared<Watch>(state_->context, socket);
  watch->wanted = wanted;
  watch->handler = std::move(handler);
  watch->arm();
}

void EventLoop::suspend(int socket) {
  if (const auto found = state_->watches.find(socket); found != state_->watches.end())
    found->second->wanted = {};
}

struct EventLoop::Timer::State {
  asio::steady_timer timer;
  std::function<void()> handler;
  SteadyClock::time_point due = SteadyClock::time_point::max();
  bool posted = false;
};

EventLoop::Timer::Timer(EventLoop& loop, std::function<void()> handler)
    : state_(std::make_unique<State>(State{asio::steady_timer(loop.state_->context), std::move(handler)})) {}

EventLoop::Timer::~Timer() = default;

// Moving a timer costs a system call, and libcurl moves its own several times a transfer. So it only
// ever moves forward, and "now" does not go through the timer at all.
void EventLoop::Timer::at_most(std::chrono::microseconds wait) {
  State& state = *state_;
  if (wait.count() <= 0) {
    if (std::exchange(state.posted, true)) return;
    asio::post(state.timer.get_executor(), [&state] {
      state.posted = false;
      state.handler();
    });
    return;
  }
  const auto due = SteadyClock::now() + wait;
  if (due >= state.due) return;
  state.due = due;
  state.timer.expires_at(due);
  state.timer.async_wait([&state](boost::system::error_code cancelled) {
    if (cancelled) return;
    state.due = SteadyClock::time_point::max();
    state.handler();
  });
}

}  // namespace seine
