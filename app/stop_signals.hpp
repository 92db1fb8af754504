#pragma once

#include <csignal>
#include <vector>

namespace seine {

// The signals that ask a command to stop. SIGHUP is not among them where it is ignored, as under nohup.
inline std::vector<int> stop_signals() {
  struct sigaction on_hangup {};
  sigaction(SIGHUP, nullptr, &on_hangup);
  if (on_hangup.sa_handler == SIG_IGN) return {SIGINT, SIGTERM};
  return {SIGINT, SIGTERM, SIGHUP};
}

}  // namespace seine
