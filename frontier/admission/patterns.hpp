#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}

namespace seine {

// Regular expressions, matched in linear time from any thread.
class Patterns {
 public:
  // Throws std::invalid_argument, naming the first invalid pattern.
  explicit Patterns(const std::vector<std::string>& patterns);
  ~Patterns();

  bool empty() const { return compiled_.empty(); }
  // The first pattern that is found in the text; null if none is.
  const std::string* found_in(std::string_view text) const;

 private:
  std::vector<std::unique_ptr<re2::RE2>> compiled_;
};

}  // namespace seine
