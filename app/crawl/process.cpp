#include "app/crawl/process.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <string_view>

#include "app/exit.hpp"
#include "app/quantities.hpp"

namespace seine {
namespace {

std::atomic<bool> gently = false;
std::atomic<bool> requested = false;
std::atomic<bool> speaks = false;

void on_signal(int) {
  if (gently && !requested.exchange(true)) return;
  constexpr std::string_view message = "\nInterrupted. The same command carries on.\n";
  [[maybe_unused]] const auto written = ::write(STDERR_FILENO, message.data(), speaks ? message.size() : 0);
  ::_exit(static_cast<int>(ExitStatus::interrupted));
}

}  // namespace

void stop_at_once_on_signal(bool with_words) {
  speaks = with_words;
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
  // Both then show as errors of the write.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void stop_gently_on_signal() { gently = true; }

bool stop_requested() { return requested; }

std::size_t connections_that_fit(std::size_t wanted) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  getrlimit(RLIMIT_NOFILE, &files);
  // Each may have an idle twin, and a file for its body. A quarter is left to the store.
  return std::clamp<std::size_t>(files.rlim_cur / 4, 1, wanted);
}

DiskWatch::DiskWatch(std::filesystem::path folder, std::optional<std::uint64_t> reserve, Console& console)
    : folder_(std::move(folder)),
      reserve_(reserve.value_or(
          std::min<std::uint64_t>(256 << 20, std::filesystem::space(folder_).capacity / 10))),
      console_(console) {}

bool DiskWatch::low() {
  const std::uint64_t free = std::filesystem::space(folder_).available;
  // It takes a little more to carry on than to pause, so that it does not flutter.
  const bool low_now = free < reserve_ + (low_ ? std::min<std::uint64_t>(reserve_ / 16, 16 << 20) : 0);
  if (low_now && !low_) {
    console_.warn("Paused: the disk of " + folder_.string() + " has " + show_bytes(free) +
                  " free, and the reserve is " + show_bytes(reserve_) +
                  ". Free some space, or lower --disk-reserve.");
  } else if (low_ && !low_now) {
    console_.warn("There is room on the disk again. Carrying on.");
  }
  return low_ = low_now;
}

}  // namespace seine
