#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/quantities.hpp"
#include "base/time.hpp"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace seine {

// One group of flags in a command's help. Each flag writes into a target that outlives the parsing.
class FlagGroup {
 public:
  FlagGroup(CLI::App& command, std::string title) : command_(command), title_(std::move(title)) {}

  void value(const std::string& flag, const char* type, const char* help,
             const std::function<void(const std::string&)>& take);
  void text(const std::string& flag, const char* type, std::string& target, const char* help);
  // May be given many times.
  CLI::Option* list(const std::string& flag, const char* type, std::vector<std::string>& target,
                    const char* help);
  void toggle(const std::string& flag, bool& target, bool when_given, const char* help);

  template <class Target>
  void count(const std::string& flag, Target& target, std::uint64_t least, std::uint64_t most,
             const char* help) {
    value(flag, "N", help, [=, &target](const std::string& text) {
      const std::uint64_t number = parse_count(flag, text);
      if (number < least || number > most)
        refuse_flag(flag, text, "from " + show_count(least) + " to " + show_count(most));
      target = number;
    });
  }
  template <class Target>
  void bytes(const std::string& flag, Target& target, std::uint64_t least, std::uint64_t most,
             const char* help) {
    value(flag, "SIZE", help, [=, &target](const std::string& text) {
      const std::uint64_t size = parse_bytes(flag, text);
      if (size < least || size > most)
        refuse_flag(flag, text, "from " + show_bytes(least) + " to " + show_bytes(most));
      target = size;
    });
  }
  template <class Target>
  void time(const std::string& flag, const char* type, Target& target, Duration least, Duration most,
            const char* help) {
    value(flag, type, help, [=, &target](const std::string& text) {
      const Duration time = parse_duration(flag, text);
      if (time < least || time > most)
        refuse_flag(flag, text, "from " + show_duration(least) + " to " + show_duration(most));
      target = time;
    });
  }

 private:
  CLI::App& command_;
  std::string title_;
};

}  // namespace seine
