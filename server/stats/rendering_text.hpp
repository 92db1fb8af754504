// The words for what a browser has done, which the terminal and the dashboard share.
#pragma once

#include <string>
#include <vector>

#include "frontier/stats/stats.hpp"

namespace seine {

// "Rendered as a sample: 3 more links". Empty for a page that was not.
std::string rendering_label(const Rendering&);
// Whole sentences. None for a crawl that has neither rendered a page nor met an empty shell.
std::vector<std::string> rendering_sentences(const RenderStats&);
std::vector<std::string> rendering_sentences(const Rendering&);

}  // namespace seine
