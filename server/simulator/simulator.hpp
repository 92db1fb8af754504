#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "server/simulator/site.hpp"

namespace seine {

struct SimulatorService;

// Serves a SimulatedSite over HTTP/1.1, on a thread of its own, until it is destroyed.
// Each host listens on its own loopback address and takes a descriptor, so the process's limit on open
// files is raised as far as it goes. Any thread may call the methods.
class SimulatedWeb {
 public:
  // Every host is listening when this returns. Throws std::invalid_argument for an option out of range,
  // and std::runtime_error when the port is taken or the log cannot be made.
  explicit SimulatedWeb(SimulatedWebOptions options);
  SimulatedWeb(const SimulatedWeb&) = delete;
  SimulatedWeb& operator=(const SimulatedWeb&) = delete;
  ~SimulatedWeb();

  // The root of every host.
  std::vector<std::string> seeds() const { return seeds_; }
  // How many have been answered.
  std::uint64_t requests() const;
  std::uint16_t port() const { return port_; }

 private:
  std::unique_ptr<SimulatorService> service_;
  std::vector<std::string> seeds_;
  std::uint16_t port_ = 0;
};

}  // namespace seine
