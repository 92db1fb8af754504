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
// Why seeds failed, and what would help.
std::string seed_problems_text(const Progress&);

// Sentences for the end of a run: how to resume it, and how to fetch what a limit has left queued.
const char* resume_advice(bool is_demo, bool is_paused);
std::string limit_advice(bool is_demo, const Stats&);

}  // namespace seine
