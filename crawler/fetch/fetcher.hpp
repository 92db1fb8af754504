#pragma once

#include <functional>
#include <memory>

#include "crawler/fetch/response.hpp"

namespace seine {

// Gets the responses for the visits of one event loop. All calls, both ways, are on that loop's thread, so
// nothing here may wait. It is destroyed after the loop has stopped.
class Fetcher {
 public:
  // Takes every visit back once, with its response.
  using Done = std::function<void(std::shared_ptr<Visit>)>;

  virtual ~Fetcher() = default;
  virtual void fetch(std::shared_ptr<Visit>) = 0;
};

}  // namespace seine
