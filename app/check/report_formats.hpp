#pragma once

#include <ostream>

#include "app/check/link_report.hpp"
#include "app/settings/settings.hpp"

namespace seine {

void write_report(const LinkReport&, CheckFormat, std::ostream&);

// One sentence with the counts.
std::string summary_of(const LinkReport&);

}  // namespace seine
