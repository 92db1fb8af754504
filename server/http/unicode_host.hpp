#pragma once

#include <string>
#include <string_view>

namespace seine {

// "bücher.example:8080" of "xn--bcher-kva.example:8080". A name that has no such form comes back as it is.
std::string unicode_host(std::string_view authority);
// A part of a name as typed, in the case and the composition that `unicode_host` gives.
std::string folded_host_part(std::string_view typed);

}  // namespace seine
