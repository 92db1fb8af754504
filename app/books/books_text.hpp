// The books in words. Each function returns whole lines.
#pragma once

#include <string>
#include <vector>

#include "storage/summary.hpp"

namespace seine {

std::string books_text(const Books&);
// What a limit cut off, each with the flag that moves the limit. Empty if nothing was.
std::string limits_text(const Books&);
// Why seeds led nowhere, and what would help.
std::string seed_problems_text(const std::vector<SeedProblem>&);

}  // namespace seine
