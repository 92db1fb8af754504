#pragma once

#include <string>
#include <string_view>

namespace seine {

// The key under which pywb and OpenWayback look up a canonical URL:
// "org,example)/a?b=1&c=2" for "https://www.example.org/A/?c=2&b=1". Many URLs share one key.
std::string surt_key(std::string_view url);

}  // namespace seine
