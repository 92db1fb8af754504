#pragma once

#include <stdexcept>

namespace seine {

// A mistake in what the user typed or gave. The message names the value, and says how to correct it.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace seine
