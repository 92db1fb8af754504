// The statistics in words.
#pragma once

#include <string>

#include "frontier/stats/progress.hpp"

namespace seine {

// This and the next three return whole lines.
std::string stats_text(const Stats&);
// What a limit cut off, each with the flag that moves the limit. Empty if nothing was.
std::string limits_text(const Progress&);
std::string cluster_text(const ClusterReport&);
// Why seeds led nowhere, and what would help.
std::string seed_problems_text(const Progress&);
// Ends the sentence "links that ...", and names the flag.
std::string_view trap_text(Trap);

}  // namespace seine
