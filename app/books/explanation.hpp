#pragma once

#include <string>

#include "frontier/explanation.hpp"

namespace seine {

// What the last visit brought, for a page that has a better copy from before.
std::string later_visit_text(const UrlRecord&);

// Whole lines, for a person.
std::string explanation_text(const Explanation&);
// One JSON object, with that text too. Programs read it: keys may be added, and never changed.
std::string explanation_json(const Explanation&);

}  // namespace seine
