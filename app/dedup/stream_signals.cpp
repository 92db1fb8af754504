#include "app/dedup/stream_signals.hpp"

#include <csignal>

#include "app/exit.hpp"
#include "app/stop_signals.hpp"

namespace seine {
namespace {

volatile std::sig_atomic_t interrupted = 0;

}  // namespace

void catch_stream_signals() {
  struct sigaction action {};
  action.sa_handler = [](int) { interrupted = 1; };
  // Without SA_RESTART, a read or a write that is waiting returns.
  for (const int number : stop_signals()) sigaction(number, &action, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
}

void stop_if_interrupted() {
  if (interrupted != 0) throw Exit(ExitStatus::interrupted);
}

}  // namespace seine
