#include "frontier/admission/patterns.hpp"

#include <re2/re2.h>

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

const std::string* Patterns::found_in(std::string_view text) const {
  for (const auto& pattern : compiled_) {
    if (RE2::PartialMatch({text.data(), text.size()}, *pattern)) return &pattern->pattern();
  }
  return nullptr;
}

}  // namespace seine
