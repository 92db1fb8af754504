#pragma once

#include <vector>

#include "frontier/model/manifest.hpp"

namespace seine {

// Makes `skip` the newest example of its reason, and drops the oldest past a few.
void add_example(std::vector<SkippedLink>& examples, SkippedLink skip);
// Counts the links with their family. Only the first few families are kept.
void add_set_aside(std::vector<SetAside>& families, const SetAside&);

}  // namespace seine
