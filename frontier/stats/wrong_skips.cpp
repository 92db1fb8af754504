#include "frontier/stats/wrong_skips.hpp"

#include <algorithm>
#include <cmath>

namespace seine {

// Each of n false positives is audited with chance s, so the catch is binomial. The interval holds every
// n whose mean, n s, lies within 1.96 standard deviations of the catch (Wilson's score interval, solved
// for n), less those that were caught.
WrongSkips estimate_wrong_skips(const AuditStats& audit) {
  const auto most = static_cast<double>(audit.unchecked);
  const auto caught = static_cast<double>(audit.sampled);
  // The share may have changed between runs; the catches tell its weighted mean.
  const double share = caught > 0 ? caught / (caught + audit.estimate) : audit.sample_share;
  if (most == 0 || share == 0) return {0, 0, most};

  const double spread = 1.96 * std::sqrt(1 - share);
  const auto missed = [&](double sign) {
    const double root = (sign * spread + std::sqrt(spread * spread + 4 * caught)) / 2;
    return std::clamp(root * root / share - caught, 0.0, most);
  };
  return {std::min(audit.estimate, most), missed(-1), missed(+1)};
}

}  // namespace seine
