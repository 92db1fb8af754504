#include "crawler/seeds/refused_rows.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "base/append_file.hpp"
#include "base/quantities.hpp"
#include "crawler/seeds/seed_rows.hpp"

namespace seine {

std::string refused_rows_text(const CrawlFolder& folder) try {
  constexpr std::uint64_t max_named = 10;
  std::string text;
  std::uint64_t refused = 0;
  std::uint64_t named = 0;
  for (const StoredSeedList& list : StoredSeedList::all_in(folder)) {
    refused += list.refused();
    list.read([&](const SeedRow& row) {
      if (named == std::min(refused, max_named)) return false;
      if (row.refusal.empty()) return true;
      std::string why = row.refusal;
      std::ranges::replace(why, '_', ' ');  // in the name of a Verdict
      text += printable(fmt::format("  {}, line {}: {}: {}", list.name(), row.line, why, row.text())) + '\n';
      ++named;
      return true;
    });
  }
  if (refused == 0) return {};
  if (refused > named)
    text += "  and " + show_count(refused - named) + " more. `seine export DIR --seeds` lists them all.\n";
  return show_counted(refused, "seed was", "seeds were") + " rejected:\n" + text;
} catch (const std::runtime_error& error) {
  // The crawl itself is sound, and the rest of its summary is still wanted.
  return std::string("Cannot list the rejected seeds: ") + error.what() + ".\n";
}

}  // namespace seine
