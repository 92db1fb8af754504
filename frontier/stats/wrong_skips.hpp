#pragma once

#include "frontier/stats/stats.hpp"

namespace seine {

// How many new URLs stayed skipped, by the audit, with a 95% interval.
struct WrongSkips {
  double estimate = 0;
  double low = 0;
  double high = 0;
};

WrongSkips estimate_wrong_skips(const AuditStats&);

}  // namespace seine
