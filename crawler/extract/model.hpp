// Gradient-boosted trees that tell main content from the rest of a page.
#pragma once

#include "crawler/extract/features.hpp"

namespace seine::extract {

// For each block, how likely it is to be main content, from 0 to 1. A block without words gets 0.
std::vector<float> score_blocks(const Layout&, const Metadata&);

}  // namespace seine::extract
