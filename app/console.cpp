#include "app/console.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <boost/json/serialize.hpp>
#include <cstdio>
#include <utility>

#include "base/clock.hpp"
#include "base/quantities.hpp"

namespace seine {

Console::Console(bool quiet, LogFormat format)
    : format_(format),
      live_(!quiet && format == LogFormat::text && isatty(STDERR_FILENO) == 1),
      log_(std::make_shared<spdlog::logger>("seine", std::make_shared<spdlog::sinks::stderr_sink_mt>())) {
  log_->set_pattern(format == LogFormat::json || isatty(STDERR_FILENO) == 1 ? "%v"
                                                                            : "%Y-%m-%dT%H:%M:%S%z %l: %v");
  log_->set_level(quiet ? spdlog::level::warn : spdlog::level::info);
}

Console::~Console() { clear_status(); }

void Console::set_level(spdlog::level::level_enum level) { log_->set_level(level); }

void Console::info(const std::string& message, std::string_view stats) {
  log(spdlog::level::info, message, stats);
}
void Console::warn(const std::string& message) { log(spdlog::level::warn, message); }
void Console::error(const std::string& message) { log(spdlog::level::err, message); }

void Console::log(spdlog::level::level_enum level, const std::string& message, std::string_view stats) {
  const std::scoped_lock lock(mutex_);
  erase_line();
  if (format_ == LogFormat::text) return log_->log(level, printable(message));
  log_->log(level, R"({{"time":"{}","level":"{}","message":{}{}{}}})", rfc_3339(SystemClock().now()),
            spdlog::level::to_string_view(level),
            boost::json::serialize(boost::json::string_view(printable(message))),
            stats.empty() ? "" : R"(,"stats":)", stats);
}

bool Console::status_due(std::chrono::seconds log_interval) {
  const std::scoped_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (now - last_status_ < (live_ ? std::chrono::milliseconds(250) : log_interval)) return false;
  last_status_ = now;
  return true;
}

void Console::status(const std::string& line, std::string_view stats) {
  if (!live_) return info(line, stats);
  // A line that wraps cannot be erased.
  winsize window{};
  const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
  const std::string shown = line.substr(0, known ? window.ws_col - 1 : std::string::npos);
  const std::scoped_lock lock(mutex_);
  std::fprintf(stderr, "\r%s\x1b[K", shown.c_str());
  line_shown_ = true;
}

void Console::clear_status() {
  const std::scoped_lock lock(mutex_);
  erase_line();
}

void Console::erase_line() {
  if (std::exchange(line_shown_, false)) std::fputs("\r\x1b[K", stderr);
}

ExitStatus with_console(bool quiet, LogFormat format, const std::function<ExitStatus(Console&)>& command) {
  Console console(quiet, format);
  try {
    return command(console);
  } catch (const std::exception& error) {
    if (format == LogFormat::text) throw;
    const auto [status, message] = failure_of(error);
    console.error(message);
    return status;
  }
}

}  // namespace seine
