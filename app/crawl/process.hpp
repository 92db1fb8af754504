// What a crawl needs of the operating system: signals, descriptors, and room on the disk.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "app/console.hpp"

namespace seine {

// From now on Ctrl-C and SIGTERM end the process at once, which a crawl folder bears at any moment.
// It says so only if `with_words`.
void stop_at_once_on_signal(bool with_words);
// From now on the first of them only sets `stop_requested`.
void stop_gently_on_signal();
bool stop_requested();

// Raises the limit on open files, and returns how many of the wanted connections it has room for.
std::size_t connections_that_fit(std::size_t wanted);

class DiskWatch {
 public:
  // With no `reserve`: 256 MiB, or a tenth of a smaller disk.
  DiskWatch(std::filesystem::path folder, std::optional<std::uint64_t> reserve, Console&);

  // Whether less than the reserve is free. It tells the user of each change.
  bool low();
  std::uint64_t reserve() const { return reserve_; }

 private:
  std::filesystem::path folder_;
  std::uint64_t reserve_;
  Console& console_;
  bool low_ = false;
};

}  // namespace seine
