#pragma once

#include <string>

#include "frontier/progress.hpp"

namespace boost::json {
class object;
}

namespace seine {

// The books as one JSON object. Programs read it: keys may be added, and never changed.
std::string books_json(const Books&);
boost::json::object books_object(const Books&);
// The same, with what was set aside, and in a cluster its nodes.
std::string progress_json(const Progress&);
boost::json::object progress_object(const Progress&);

}  // namespace seine
