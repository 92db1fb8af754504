#include "checks.hpp"

#include <array>
#include <charconv>

namespace seine::detail {

std::string to_text(double number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr};
}

std::string counted(std::uint64_t count, const std::string& noun) {
  return std::to_string(count) + ' ' + noun + (count == 1 ? "" : "s");
}

void check_rate(double error_rate) {
  if (!(error_rate > 0 && error_rate < 1)) {
    throw std::invalid_argument("the error rate must lie between 0 and 1, and " + to_text(error_rate) +
                                " does not");
  }
  if (error_rate < min_error_rate) {
    throw std::invalid_argument("the error rate " + to_text(error_rate) + " is below " +
                                to_text(min_error_rate) + ", the least that the hash can deliver");
  }
}

void check_sizing(std::uint64_t capacity, double error_rate) {
  if (capacity == 0) throw std::invalid_argument("the capacity must be at least 1 key, not 0");
  check_rate(error_rate);
}

void check_memory_limit(const FilterOptions& options, std::uint64_t bytes) {
  if (options.memory_limit == 0 || bytes <= options.memory_limit) return;
  throw std::invalid_argument("a capacity of " + counted(options.capacity, "key") + " at an error rate of " +
                              to_text(options.error_rate) + " needs " + std::to_string(bytes) +
                              " bytes, which is over the memory limit of " +
                              std::to_string(options.memory_limit));
}

}  // namespace seine::detail
