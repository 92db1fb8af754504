#include "app/exit.hpp"

#include <filesystem>

#include "app/quantities.hpp"

namespace seine {

Failure failure_of(const std::exception& error) {
  if (dynamic_cast<const WrongCall*>(&error) != nullptr) return {ExitStatus::wrong_call, error.what()};
  // The library's own words name its function, and not what the user gave.
  if (const auto* fault = dynamic_cast<const std::filesystem::filesystem_error*>(&error);
      fault != nullptr && !fault->path1().empty()) {
    return {ExitStatus::failed,
            "cannot use " + printable(fault->path1().string()) + ": " + fault->code().message()};
  }
  return {ExitStatus::failed, error.what()};
}

}  // namespace seine
