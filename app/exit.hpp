#pragma once

#include <stdexcept>
#include <string>

namespace seine {

enum class ExitStatus {
  finished = 0,
  failed = 1,  // any exception but the two below
  wrong_call = 2,
  nothing_fetched = 3,
  interrupted = 130,
};

// A fault in what the user typed or gave. The message names the value, and the way out.
struct WrongCall : std::runtime_error {
  using std::runtime_error::runtime_error;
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
