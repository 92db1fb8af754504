// What a crawl needs of the operating system: signals, descriptors, and room on the disk.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "app/console.hpp"
#include "crawler/fetch/disk_budget.hpp"

namespace seine {

// From now on Ctrl-C, SIGTERM and SIGHUP end the process at once, which is safe for a crawl at any
// moment. It says so only if `print_message`.
void stop_at_once_on_signal(bool print_message);
// From now on the first of them only sets `stop_requested`.
void stop_gently_on_signal();
bool stop_requested();

// How many of the wanted the limit on open files has room for. They throw if it is too low for a crawl
// folder.
std::size_t connections_that_fit(std::size_t wanted);  // of a server's clients
std::size_t stores_that_fit(std::size_t wanted);       // beside the crawl's own
std::size_t transfers_that_fit(std::size_t wanted);
// By its cores, and by its memory or that of its container.
std::size_t transfers_the_machine_bears(std::size_t threads);

class DiskWatch {
 public:
  // With no `reserve`: 256 MiB, or a tenth of a smaller disk.
  DiskWatch(std::filesystem::path folder, std::optional<std::uint64_t> reserve, Console&);

  // Whether less is free than the reserve and a body that waits for room. It tells the user of each change.
  bool low();
  std::uint64_t reserve() const { return reserve_; }
  DiskBudget& budget() { return budget_; }

 private:
  std::filesystem::path folder_;
  std::uint64_t reserve_;
  DiskBudget budget_;
  Console& console_;
  bool low_ = false;
};

}  // namespace seine
