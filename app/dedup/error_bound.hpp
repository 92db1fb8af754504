// Whether a filter still keeps the error rate that it was made for.
#pragma once

#include <seine/filter.hpp>
#include <string_view>

namespace seine {

// Throws std::runtime_error if it does not. The message has `consequence`, a sentence, and what to do.
// `count_error` is the share by which the filter's count of keys may be too high.
void require_error_bound(const ReadOnlyFilter&, std::string_view consequence, double count_error = 0);
// Says so on standard error if it does not.
void warn_if_overfull(const ReadOnlyFilter&);

}  // namespace seine
