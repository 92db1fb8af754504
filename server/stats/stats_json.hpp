#pragma once

#include <string>

#include "frontier/stats/progress.hpp"

namespace boost::json {
class object;
}

namespace seine {

// The statistics as one JSON object. Programs read it: keys may be added, and never changed.
std::string stats_json(const Stats&);
boost::json::object stats_object(const Stats&);
// The same, with what was set aside, and in a cluster its nodes.
std::string progress_json(const Progress&);
boost::json::object progress_object(const Progress&);

}  // namespace seine
