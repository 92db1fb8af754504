#pragma once

#include <string>

#include "storage/summary.hpp"

namespace boost::json {
class object;
}

namespace seine {

// The books as one JSON object. Programs read it: keys may be added, and never changed.
std::string books_json(const Books&);
boost::json::object books_object(const Books&);

}  // namespace seine
