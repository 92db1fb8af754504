#include "frontier/admission/patterns.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <stdexcept>

namespace seine {

Patterns::Patterns(const std::vector<std::string>& patterns) {
  for (const std::string& pattern : patterns) {
    const auto& compiled = compiled_.emplace_back(std::make_unique<RE2>(pattern, RE2::Quiet));
    if (!compiled->ok()) {
      throw std::invalid_argument('"' + pattern + "\" is not a regular expression: " + compiled->error());
    }
  }
}

Patterns::~Patterns() = default;

bool Patterns::found_in(std::string_view text) const {
  return std::any_of(compiled_.begin(), compiled_.end(), [&](const auto& pattern) {
    return RE2::PartialMatch({text.data(), text.size()}, *pattern);
  });
}

}  // namespace seine
