#pragma once

#include <string>

#include "frontier/partition/explanation.hpp"
#include "server/stats/waits.hpp"

namespace seine {

// What the last visit brought, for a page that has a better copy from before.
std::string later_visit_text(const UrlRecord&);

// Whole lines, for a person. The hold is that of the run, where one is asked.
std::string explanation_text(const Explanation&, Hold = Hold::none);
// One JSON object, with that text too. Programs read it: keys may be added, and never changed.
std::string explanation_json(const Explanation&, Hold = Hold::none);
// The flag and its value, or the blocklist's entry. Empty if the reason has neither.
std::string rule_text(const Refusal&);

}  // namespace seine
