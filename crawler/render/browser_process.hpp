// Chromium as a child process, in namespaces of its own:
//
// - network: it has no interface, so nothing that the browser does can reach a host or a name server;
// - processes: the kernel ends all of them with the first, and that one with the thread that started it;
// - mounts: its profile lies in a private /run, which also hides the sockets of the system's services.
//
// Chromium's own sandbox stays on within those. It does not run as root, so root starts it as `nobody`.
#pragma once

#include <sys/types.h>

#include <stdexcept>
#include <string>
#include <vector>

#include "base/file.hpp"

namespace seine::render {

// Its text says what to do about it.
struct BrowserUnavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// `named` is a name on the PATH, a path, or empty for Chromium. Throws BrowserUnavailable.
std::string find_browser(const std::string& named);

class BrowserProcess {
 public:
  // The calling thread has to outlast it. Throws BrowserUnavailable.
  BrowserProcess(const std::string& program, std::vector<std::string> arguments);
  BrowserProcess(const BrowserProcess&) = delete;
  ~BrowserProcess();

  // A socket, which the browser has as the two descriptors of --remote-debugging-pipe.
  int channel() const { return channel_.descriptor(); }
  // Its standard error.
  int errors() const { return errors_.descriptor(); }

  // From any thread.
  void kill() const;
  // Ends each of its processes that has more memory of its own than this.
  void enforce_memory_limit(std::uint64_t bytes) const;

 private:
  void end();

  pid_t pid_ = -1;
  File channel_;
  File errors_;
};

}  // namespace seine::render
