#pragma once

#include <numeric>
#include <span>
#include <vector>

namespace seine::detail {

// Groups the items by `part_of(item)`, which is below `parts`, in place. Returns where each part begins,
// and then where the last one ends.
template <class Item, class PartOf>
std::vector<std::size_t> partition_by(std::span<Item> items, std::size_t parts, PartOf part_of) {
  std::vector<std::size_t> starts(parts + 1);
  for (const Item& item : items) ++starts[part_of(item) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<std::size_t> next(starts.begin(), starts.end() - 1);
  // Each swap settles one item. A sweep leaves what it gets in return for the next, so that no swap waits
  // for the one before.
  for (bool unsettled = true; unsettled;) {
    unsettled = false;
    for (std::size_t part = 0; part < parts; ++part) {
      for (std::size_t i = next[part]; i < starts[part + 1]; ++i) {
        std::swap(items[i], items[next[part_of(items[i])]++]);
      }
      unsettled |= next[part] < starts[part + 1];
    }
  }
  return starts;
}

}  // namespace seine::detail
