#include "app/dedup/error_bound.hpp"

#include <spdlog/fmt/fmt.h>

#include "base/quantities.hpp"

namespace seine {
namespace {

bool is_overfull(const ReadOnlyFilter& filter, double count_error) {
  if (filter.error_rate() <= filter.options().error_rate) return false;
  // A filter that is just full is over its rate half of the time, by chance.
  const LayerStats newest = filter.layer_stats().back();
  return static_cast<double>(newest.keys) > static_cast<double>(newest.capacity) * (1 + count_error);
}

std::string overfull_text(const ReadOnlyFilter& filter) {
  return fmt::format("the filter is overfull: with {} its error rate is {:.3g}, above the limit of {:g}.",
                     show_counted(filter.stats().keys, "key"), filter.error_rate(),
                     filter.options().error_rate);
}

std::string_view advice(const ReadOnlyFilter& filter) {
  return filter.kind() == FilterKind::scalable_bloom ? "Create one with a higher --memory-limit, or none."
                                                     : "Create one with a higher --capacity.";
}

}  // namespace

void require_error_bound(const ReadOnlyFilter& filter, std::string_view consequence, double count_error) {
  if (is_overfull(filter, count_error))
    throw std::runtime_error(fmt::format("{} {} {}", overfull_text(filter), consequence, advice(filter)));
}

void warn_if_overfull(const ReadOnlyFilter& filter) {
  if (is_overfull(filter, 0)) fmt::print(stderr, "seine: {} {}\n", overfull_text(filter), advice(filter));
}

}  // namespace seine
