#pragma once

#include "frontier/model/notice.hpp"

namespace seine {

// The sentences for a terminal or a log.
std::string describe(const Notice&);

}  // namespace seine
