#include "frontier/stats/skip_examples.hpp"

#include <algorithm>

namespace seine {
namespace {

// Every commit writes them all.
constexpr std::ptrdiff_t examples_per_reason = 4;
constexpr std::size_t longest_via = 300;
// A URL is kept whole, or it could not be explained. So long ones leave room for fewer, but always for one.
constexpr std::size_t url_bytes_per_reason = 2048;

}  // namespace

void add_example(std::vector<SkippedLink>& examples, SkippedLink skip) {
  if (skip.via.size() > longest_via) skip.via = skip.via.substr(0, longest_via) + "...";
  const auto same_reason = [&](const SkippedLink& other) { return other.reason == skip.reason; };
  std::erase_if(examples,
                [&](const SkippedLink& other) { return same_reason(other) && other.url == skip.url; });
  std::size_t bytes = skip.url.size();
  for (const SkippedLink& other : examples) bytes += same_reason(other) ? other.url.size() : 0;
  for (auto count = std::ranges::count_if(examples, same_reason);
       count >= examples_per_reason || (count > 0 && bytes > url_bytes_per_reason); --count) {
    const auto oldest = std::ranges::find_if(examples, same_reason);
    bytes -= oldest->url.size();
    examples.erase(oldest);
  }
  examples.push_back(std::move(skip));
}

void add_set_aside(std::vector<SetAside>& families, const SetAside& more) {
  constexpr std::size_t most_families = 5;
  if (const auto known = std::ranges::find(families, more.family, &SetAside::family);
      known != families.end()) {
    known->links += more.links;
  } else if (families.size() < most_families) {
    families.push_back(more);
  }
}

}  // namespace seine
