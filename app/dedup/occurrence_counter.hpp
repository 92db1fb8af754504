#pragma once

#include <cstddef>
#include <seine/filter.hpp>
#include <span>
#include <vector>

#include "app/dedup/lines.hpp"

namespace seine {

// Tells when a key is seen for the nth time, with a filter that can only tell the first.
//
// Each earlier occurrence is a key of its own, derived from the real one, and a line inserts the first that
// is absent. The real key comes last, so whatever n is, it stands in the filter for "already passed".
class OccurrenceCounter {
 public:
  OccurrenceCounter(Filter& filter, unsigned nth) : filter_(filter), nth_(nth) {}

  // The positions, in order, of the keys that are now seen for the nth time.
  std::span<const std::size_t> offer(const LineBatch&);

  // How many keys the filter is expected to have held back, as false positives.
  double expected_wrong() const { return expected_wrong_; }

 private:
  Filter& filter_;
  unsigned nth_;
  double expected_wrong_ = 0;
  std::vector<std::size_t> positions_;
  std::vector<Hash128> hashes_;
};

}  // namespace seine
