#pragma once

#include <string>

#include "frontier/explanation.hpp"

namespace seine {

// Whole lines, for a person.
std::string explanation_text(const Explanation&);
// One JSON object, with that text too. Programs read it: keys may be added, and never changed.
std::string explanation_json(const Explanation&);

}  // namespace seine
