#pragma once

#include <stdexcept>
#include <string>

#include "base/usage_error.hpp"

namespace seine {

enum class ExitStatus {
  finished = 0,
  failed = 1,  // any exception but a UsageError and an Exit
  usage_error = 2,
  nothing_fetched = 3,
  interrupted = 130,
};

// Ends a command that has already said all there is to say.
struct Exit : std::exception {
  explicit Exit(ExitStatus with) : status(with) {}
  ExitStatus status;
};

// How an exception that ends a command is told to the user.
struct Failure {
  ExitStatus status;
  std::string message;
};
Failure failure_of(const std::exception&);

}  // namespace seine
