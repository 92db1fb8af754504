// Which blocks of a page are kept: the model's scores, within rules for what markup states outright.
#pragma once

#include <span>

#include "crawler/extract/layout.hpp"

namespace seine::extract {

using KeptBlocks = std::vector<bool>;

// `scores` has one for each block.
KeptBlocks main_content(const Layout&, std::span<const float> scores);

// All that a browser shows.
KeptBlocks whole_page(const Layout&);

}  // namespace seine::extract
