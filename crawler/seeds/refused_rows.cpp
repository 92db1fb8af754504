#include "crawler/seeds/refused_rows.hpp"

#include <spdlog/fmt/fmt.h>

#include "base/append_file.hpp"
#include "base/quantities.hpp"
#include "crawler/seeds/seed_rows.hpp"

namespace seine {

std::string refused_rows_text(const CrawlFolder& folder) try {
  constexpr std::uint64_t most_named = 10;
  std::string text;
  std::uint64_t refused = 0;
  std::uint64_t named = 0;
  for (const KeptSeedList& list : KeptSeedList::all_in(folder)) {
    refused += list.refused();
    list.read([&](const SeedRow& row) {
      if (named == std::min(refused, most_named)) return false;
      if (row.refusal.empty()) return true;
      text += "  " +
              printable(fmt::format("{}, line {}: {}: {}", list.name(), row.line, row.refusal, row.text()));
      text += '\n';
      ++named;
      return true;
    });
  }
  if (refused == 0) return {};
  if (refused > named)
    text += "  and " + show_count(refused - named) + " more. `seine export DIR --seeds` lists them all.\n";
  return show_counted(refused, "row of seeds was", "rows of seeds were") + " refused:\n" + text;
} catch (const std::runtime_error& error) {
  // The crawl itself is sound, and the rest of its summary is still wanted.
  return std::string("The refused rows of seeds are not known: ") + error.what() + ".\n";
}

}  // namespace seine
