// What the metrics and the dashboard know of the named filters.
#pragma once

#include <functional>

#include "server/resp/named_filter.hpp"

namespace seine::resp {

struct FilterReport {
  FilterRecord record;
  std::uint64_t capacity = 0;  // before it next grows
  std::uint64_t layers = 0;
  std::uint64_t bytes = 0;
  double error_rate = 0;             // the present one
  Outcome outlook = Outcome::added;  // for a new item

  std::uint64_t items() const { return record.accepted - record.erased; }
  const char* type() const { return record.type == FilterType::bloom ? "bloom" : "cuckoo"; }
  // The name as UTF-8 without control characters. No two names have the same.
  std::string label() const;
};

struct StoreReport {
  std::vector<FilterReport> filters;  // oldest first
  std::uint64_t memory = 0;
  std::uint64_t memory_limit = 0;
};
using ReportFilters = std::function<StoreReport()>;

}  // namespace seine::resp
