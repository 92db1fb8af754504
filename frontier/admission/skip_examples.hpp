#pragma once

#include <vector>

#include "storage/summary.hpp"

namespace seine {

// Makes `skip` the newest example of its reason, and drops the oldest past a few.
void add_example(std::vector<SkippedLink>& examples, SkippedLink skip);

}  // namespace seine
