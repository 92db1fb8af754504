#pragma once

#include <spdlog/fwd.h>

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "app/exit.hpp"

namespace seine {

enum class LogFormat { text, json };

// Standard error: messages, and the state of the work. On a terminal that state is one line, redrawn
// in place below the messages; elsewhere it is a log line now and then. Safe from any thread.
class Console {
 public:
  explicit Console(bool quiet, LogFormat = LogFormat::text);
  ~Console();

  LogFormat format() const { return format_; }

  // Messages below it are left out.
  void set_level(spdlog::level::level_enum);

  // `stats` is a JSON object or empty. Only a log in JSON shows it.
  void info(const std::string& message, std::string_view stats = {});
  void warn(const std::string& message);
  void error(const std::string& message);

  // Whether it is time for the next `status`, which is every `log_interval` when there is no terminal.
  bool status_due(std::chrono::seconds log_interval);
  void status(const std::string& line, std::string_view stats = {});
  void clear_status();

 private:
  void log(spdlog::level::level_enum, const std::string& message, std::string_view stats = {});
  void erase_line();

  LogFormat format_;
  bool live_;
  std::shared_ptr<spdlog::logger> log_;
  std::mutex mutex_;
  bool line_shown_ = false;
  std::chrono::steady_clock::time_point last_status_ = std::chrono::steady_clock::now();
};

// Runs a command that logs. An exception goes on to `main`, unless the log is JSON: then it is its last
// entry.
ExitStatus with_console(bool quiet, LogFormat, const std::function<ExitStatus(Console&)>& command);

}  // namespace seine
