// What `seine filter size` and `seine filter info` print.
#pragma once

#include <cstdint>
#include <seine/filter.hpp>
#include <string>

namespace seine {

// Throws as the sizing functions do.
std::string size_table(std::uint64_t keys, double error_rate);

std::string filter_description(const ReadOnlyFilter& filter);
std::string filter_json(const ReadOnlyFilter& filter);

}  // namespace seine
