// The flags that size a new filter.
#pragma once

#include <seine/filter.hpp>
#include <string>

#include "app/dedup/lines.hpp"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace seine {

struct FilterFlags {
  // The flags write into this object, which must outlive the command line's parser.
  void add_to(CLI::App& command, const std::string& default_rate);

  // Both throw UsageError.
  FilterOptions options() const;
  Filter make(FilterKind kind) const;

  std::string capacity = "1M";
  std::string error_rate;
  std::string memory_limit = "0";
  std::string seed = "0";
  bool raw = false;

 private:
  const CLI::Option* capacity_flag_ = nullptr;
};

// How lines become keys for the filter that is saved at `path`. `raw` is the flag, which decides only where
// the file does not. Throws UsageError if it says otherwise than the file.
KeyHashing key_hashing_for(const ReadOnlyFilter&, const std::string& path, bool raw);

}  // namespace seine
