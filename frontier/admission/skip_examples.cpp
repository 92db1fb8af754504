#include "frontier/admission/skip_examples.hpp"

#include <algorithm>

namespace seine {
namespace {

// Every commit writes them all.
constexpr std::ptrdiff_t examples_per_reason = 4;
constexpr std::size_t longest_example = 300;

}  // namespace

void add_example(std::vector<SkippedLink>& examples, SkippedLink skip) {
  for (std::string* text : {&skip.url, &skip.via}) {
    if (text->size() > longest_example) *text = text->substr(0, longest_example) + "...";
  }
  const auto same_reason = [&](const SkippedLink& other) { return other.reason == skip.reason; };
  std::erase_if(examples,
                [&](const SkippedLink& other) { return same_reason(other) && other.url == skip.url; });
  if (std::count_if(examples.begin(), examples.end(), same_reason) == examples_per_reason) {
    examples.erase(std::find_if(examples.begin(), examples.end(), same_reason));
  }
  examples.push_back(std::move(skip));
}

}  // namespace seine
