// The flags that size a new filter.
#pragma once

#include <seine/filter.hpp>
#include <string>

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace seine {

struct FilterFlags {
  // The flags write into this object, which must outlive the command line's parser.
  void add_to(CLI::App& command, const std::string& default_rate);

  // Both throw WrongCall.
  FilterOptions options() const;
  Filter make(FilterKind kind) const;

  std::string capacity = "1M";
  std::string error_rate;
  std::string memory_limit = "0";
  std::string seed = "0";

 private:
  const CLI::Option* capacity_flag_ = nullptr;
};

inline constexpr const char* raw_flag_help = "Take lines as they are, and not URLs in their canonical form";

// Says on standard error that the filter errs more often than it was asked to, if so, and returns whether.
bool warn_if_overfull(const ReadOnlyFilter& filter);

}  // namespace seine
