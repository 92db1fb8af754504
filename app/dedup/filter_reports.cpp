#include "app/dedup/filter_reports.hpp"

#include <spdlog/fmt/fmt.h>

#include <seine/sizing.hpp>

#include "base/quantities.hpp"

namespace seine {

std::string size_table(std::uint64_t keys, double error_rate) {
  const auto load = static_cast<double>(keys);
  constexpr std::string_view columns = "{:<9} {:>19} {:>11} {:>11} {:>7} {:>12} {:>11}\n";
  std::string table = fmt::format("{} at an error rate of {:g}\n\n", show_counted(keys, "key"), error_rate);
  table += fmt::format(columns, "type", "bits", "memory", "bits/key", "hashes", "cache lines", "error rate");
  const auto add = [&](std::string_view type, std::uint64_t bits, unsigned hashes, unsigned lines,
                       double rate) {
    table += fmt::format(columns, type, show_count(bits), show_bytes((bits + 7) / 8),
                         fmt::format("{:.1f}", static_cast<double>(bits) / load), hashes, lines,
                         fmt::format("{:.3g}", rate));
  };
  const auto add_blocked = [&](FilterKind kind, const BlockedShape& shape) {
    add(name_of(kind), 8 * shape.bytes(), shape.hashes(), shape.parts, error_rate_of(shape, load));
  };

  const TextbookShape textbook = textbook_shape(keys, error_rate);
  add("textbook", textbook.bits, textbook.hashes, textbook.hashes, error_rate_of(textbook, load));
  add_blocked(FilterKind::bloom, blocked_shape(keys, error_rate));
  add_blocked(FilterKind::scalable_bloom, first_layer_shape(keys, error_rate));
  add_blocked(FilterKind::counting_bloom, blocked_shape(keys, error_rate, 4));
  const CuckooShape cuckoo = cuckoo_shape(keys, error_rate);
  add(name_of(FilterKind::cuckoo), 8 * cuckoo.bytes(), 2, 2, error_rate_of(cuckoo, load));
  const StaticShape fixed = static_shape(keys, error_rate);
  add(name_of(FilterKind::static_filter), 8 * fixed.bytes(keys), 2, 3, error_rate_of(fixed, load));
  return table +
         "\nThe scalable row shows the first layer. More layers are added as the filter grows.\n"
         "A static filter is built from a complete list, and takes no more keys.\n";
}

std::string filter_description(const ReadOnlyFilter& filter) {
  const FilterOptions& options = filter.options();
  const FilterStats stats = filter.stats();
  std::string text;
  const auto add = [&](std::string_view name, std::string_view value) {
    text += fmt::format("{:<14}{}\n", name, value);
  };
  add("type", name_of(filter.kind()));
  add("keys", show_count(stats.keys));
  add("key form", name_of(options.key_form));
  add("capacity", show_count(options.capacity));
  add("memory", show_bytes(stats.bytes));
  if (options.memory_limit > 0) add("memory limit", show_bytes(options.memory_limit));
  if (filter.kind() != FilterKind::static_filter) add("fill", fmt::format("{:.1f}%", 100 * stats.fill));
  add("error rate", fmt::format("{:.3g} now, limit {:g}", stats.error_rate, options.error_rate));
  add("seed", std::to_string(options.seed));
  if (filter.kind() != FilterKind::scalable_bloom) return text;

  constexpr std::string_view columns = "{:>5} {:>15} {:>15} {:>11} {:>6} {:>11}\n";
  text += '\n' + fmt::format(columns, "layer", "keys", "capacity", "memory", "fill", "error rate");
  int number = 0;
  for (const LayerStats& layer : filter.layer_stats()) {
    text += fmt::format(columns, ++number, show_count(layer.keys), show_count(layer.capacity),
                        show_bytes(layer.bytes), fmt::format("{:.1f}%", 100 * layer.fill),
                        fmt::format("{:.3g}", layer.error_rate));
  }
  return text;
}

std::string filter_json(const ReadOnlyFilter& filter) {
  const FilterOptions& options = filter.options();
  const FilterStats stats = filter.stats();
  return fmt::format(
      R"({{"type": "{}", "keys": {}, "layers": {}, "bytes": {}, "fill": {}, "error_rate": {}, )"
      R"("error_rate_limit": {}, "capacity": {}, "memory_limit": {}, "seed": {}, "key_form": "{}"}})"
      "\n",
      name_of(filter.kind()), stats.keys, stats.layers, stats.bytes, stats.fill, stats.error_rate,
      options.error_rate, options.capacity, options.memory_limit, options.seed, name_of(options.key_form));
}

}  // namespace seine
