// A runtime and its dispatcher as a server has them, with a clock to turn.
#pragma once

#include <atomic>

#include "frontier/service/client_crawl.hpp"
#include "frontier/service/lease_service.hpp"
#include "frontier/service/steering.hpp"
#include "tests/frontier/rig.hpp"

namespace seine::test {

// The runtime's threads read it too.
struct SharedClock final : Clock {
  Time now() const override { return time; }
  void advance(Duration by) { time = now() + by; }

  std::atomic<Time> time = ManualClock().time;
};

// The options count from the first call, or the next after a crash.
struct ServiceRig {
  ServiceRig() {
    set_for_outside_clients(options);
    options.politeness.delay = 0s;
    options.filter.capacity = 1000;
    options.seed = 1;
  }

  Dispatcher& dispatcher() {
    if (!running) running.emplace(*store, clock, options);
    return running->dispatcher;
  }
  // Only what a call has made durable is left.
  void crash() { running.reset(); }
  Stats stats() { return dispatcher().runtime().reader().progress().stats; }

  struct Running {
    Running(Store& store, const Clock& clock, const FrontierOptions& options)
        : runtime(store, clock, options, nullptr) {}
    Runtime runtime;
    Dispatcher dispatcher{runtime};
  };

  TempFolder folder;
  SharedClock clock;
  FrontierOptions options;
  std::unique_ptr<Store> store = new_store(folder);
  std::optional<Running> running;
};

}  // namespace seine::test
