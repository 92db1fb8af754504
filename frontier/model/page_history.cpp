#include "frontier/model/page_history.hpp"

#include <algorithm>
#include <cmath>

#include "frontier/model/last_good.hpp"

namespace seine {

EarlierVisit::EarlierVisit(const UrlRecord& record)
    : time(record.time), was_gone(record.history.gone || is_gone(record)) {
  if (record.last_good.status != 0) {
    page_time = record.last_good.time;
    page_bytes = record.last_good.bytes;
  } else if (record.status / 100 == 2) {
    page_time = record.time;
    page_bytes = record.bytes;
  }
}

bool note_changes(UrlRecord& record, const EarlierVisit& earlier, const Outcome& outcome) {
  PageHistory& history = record.history;
  const bool had_page = earlier.page_time != Time();
  history.gone = is_gone(record) || (earlier.was_gone && outcome.status / 100 != 2);
  bool changed = had_page ? history.gone != earlier.was_gone : outcome.status / 100 == 2;
  if (history.appeared == Time()) history.appeared = had_page || !changed ? earlier.page_time : record.time;
  if (outcome.digest != 0) {
    const std::uint64_t before = history.digest != 0 ? history.digest : outcome.earlier_digest;
    changed |= before != 0 ? before != outcome.digest : earlier.page_bytes != outcome.bytes;
    history.digest = outcome.digest;
  }
  if (changed) history.changed = record.time;
  return changed;
}

void adapt_interval(PageHistory& history, Duration elapsed, bool changed, RevisitBounds bounds) {
  constexpr double memory = 0.8;            // what earlier changes still count after each new one
  constexpr double assumed_changes = 0.25;  // of a page that was never seen to change
  constexpr double most_visits_per_change = 8;
  auto watched = static_cast<double>(history.watched.count());
  double changes = history.changes / 100.0;
  if (changed) {
    // On average it has changed half way between the two visits.
    watched = watched * memory + static_cast<double>(elapsed.count()) / 2;
    changes = changes * memory + 1;
  } else {
    watched += static_cast<double>(elapsed.count());
  }
  history.watched = Duration(std::llround(watched));
  history.changes = static_cast<std::uint32_t>(std::lround(changes * 100));

  const double between_changes = watched / (changes + assumed_changes);
  const Duration best(
      std::llround(std::max(std::sqrt(2 * between_changes * static_cast<double>(bounds.least.count())),
                            between_changes / most_visits_per_change)));
  const Duration before = std::max(history.interval, bounds.least);
  history.interval =
      std::clamp(changed ? std::min(best, before) : std::max(best, before), bounds.least, bounds.most);
}

std::optional<DatedChange> change_of(const UrlRecord& record, std::optional<Time> since) {
  const PageHistory& history = record.history;
  const Time page_time = EarlierVisit(record).page_time;
  if (page_time == Time()) return {};
  if (EarlierVisit(record).was_gone) {
    const Time found = history.changed != Time() ? history.changed : record.time;
    return found >= since ? std::optional(DatedChange{PageChange::gone, found}) : std::nullopt;
  }
  const Time appeared = history.appeared != Time() ? history.appeared : page_time;
  if (since ? appeared >= since : record.trap_state.found_later || appeared == history.changed)
    return DatedChange{PageChange::added, appeared};
  if (history.changed == Time() || history.changed < since) return {};
  return DatedChange{PageChange::changed, history.changed};
}

}  // namespace seine
