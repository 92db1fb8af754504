// The numbers by which the model judges a block. Their order is the model's, so a change here needs a new
// model: see bench/extract/train.py.
#pragma once

#include "crawler/extract/layout.hpp"
#include "crawler/extract/metadata.hpp"

namespace seine::extract {

// A row for each block that has words.
struct Features {
  std::vector<std::uint32_t> blocks;
  std::vector<std::vector<float>> rows;
};

// From the block itself, the elements around it, its neighbours and its page.
Features features_of(const Layout&, const Metadata&);

inline float share(double part, double whole) { return whole > 0 ? static_cast<float>(part / whole) : 0; }

}  // namespace seine::extract
