#include "app/crawl/process.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <fstream>
#include <stdexcept>
#include <string_view>

#include "app/exit.hpp"
#include "app/stop_signals.hpp"
#include "base/open_files.hpp"
#include "base/quantities.hpp"

namespace seine {
namespace {

std::atomic<bool> gently = false;
std::atomic<bool> requested = false;
std::atomic<bool> prints_message = false;

void on_signal(int number) {
  // A terminal that closes sends SIGHUP twice, from the shell and from the kernel. `timeout` does the
  // same with SIGTERM.
  if (gently && (!requested.exchange(true) || number != SIGINT)) return;
  constexpr std::string_view message = "\nInterrupted. Run the same command again to resume.\n";
  [[maybe_unused]] const auto written =
      ::write(STDERR_FILENO, message.data(), prints_message ? message.size() : 0);
  ::_exit(static_cast<int>(ExitStatus::interrupted));
}

// RocksDB keeps up to a quarter of the limit open for each store, and no fewer than this.
constexpr std::size_t least_files_per_store = 20;
constexpr std::size_t stores = 2;        // the frontier's and the cookies'
constexpr std::size_t other_files = 20;  // the logs, the archive, and an event loop with its resolver
// A transfer may have an idle twin, and a file for its body. Every 64 may have a loop of their own.
constexpr double files_per_transfer = 3.25;
constexpr std::size_t least_files = stores * least_files_per_store + other_files + 4;

std::size_t require_files() {
  const std::size_t files = open_file_limit();
  if (files < least_files) {
    throw std::runtime_error("the limit on open files is " + std::to_string(files) + ", but at least " +
                             std::to_string(least_files) + " are needed. Raise it with ulimit -n.");
  }
  return files;
}

}  // namespace

void stop_at_once_on_signal(bool print_message) {
  gently = false;
  prints_message = print_message;
  for (const int number : stop_signals()) std::signal(number, on_signal);
  // Both then show as errors of the write.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void stop_gently_on_signal() { gently = true; }

bool stop_requested() { return requested; }

std::size_t connections_that_fit(std::size_t wanted) { return std::min(require_files() / 4, wanted); }

std::size_t stores_that_fit(std::size_t wanted) {
  return std::clamp<std::size_t>(require_files() / 4 / least_files_per_store, 1, wanted);
}

std::size_t transfers_that_fit(std::size_t wanted) {
  const std::size_t files = require_files();
  const std::size_t left = files - stores * std::max(files / 4, least_files_per_store) - other_files;
  return std::min(static_cast<std::size_t>(static_cast<double>(left) / files_per_transfer), wanted);
}

std::size_t transfers_the_machine_bears(std::size_t threads) {
  constexpr std::size_t transfers_per_thread = 1024;
  // A transfer may hold 1 MiB of its body. That leaves three quarters of the memory for all else.
  constexpr std::uint64_t memory_per_transfer = 4 << 20;
  auto memory = static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
  if (std::uint64_t limit = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> limit)
    memory = std::min(memory, limit);
  return std::min<std::uint64_t>(threads * transfers_per_thread, memory / memory_per_transfer);
}

DiskWatch::DiskWatch(std::filesystem::path folder, std::optional<std::uint64_t> reserve, Console& console)
    : folder_(std::move(folder)),
      reserve_(reserve.value_or(
          std::min<std::uint64_t>(256 << 20, std::filesystem::space(folder_).capacity / 10))),
      budget_(folder_, reserve_),
      console_(console) {}

bool DiskWatch::low() {
  const std::uint64_t free = std::filesystem::space(folder_).available;
  const std::uint64_t awaited = budget_.awaited();
  // It takes a little more to resume than to pause, so that it does not flutter.
  const bool low_now =
      free < reserve_ + std::max(awaited, low_ ? std::min<std::uint64_t>(reserve_ / 16, 16 << 20) : 0);
  if (low_now && !low_) {
    console_.warn("Paused because disk space is low: the disk holding " + folder_.string() + " has " +
                  show_bytes(free) + " free, " +
                  (awaited > 0 ? "the next download needs " + show_bytes(awaited) + ", " : "") +
                  "and --disk-reserve is " + show_bytes(reserve_) +
                  ". The crawl resumes when you free some space.");
  } else if (low_ && !low_now) {
    console_.warn("There is enough disk space again. Resuming.");
  }
  return low_ = low_now;
}

}  // namespace seine
