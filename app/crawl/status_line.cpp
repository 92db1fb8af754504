#include "app/crawl/status_line.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "base/quantities.hpp"
#include "server/stats/stats_json.hpp"

namespace seine {
namespace {

// A slow crawl is measured over more time, or its speed would jump with each page.
constexpr std::chrono::seconds speed_window(5);
constexpr std::chrono::minutes longest_speed_window(2);
constexpr std::uint64_t pages_in_speed_window = 10;

const char* prefix_for(RunState state) {
  if (state == RunState::running) return "";
  return state == RunState::idle ? "IDLE  " : "PAUSED  ";
}

}  // namespace

StatusLine::StatusLine(Console& console, std::uint64_t fetched)
    : console_(console), samples_{{std::chrono::steady_clock::now(), fetched}} {}

void StatusLine::show(const RunStatus& now) {
  const Stats& stats = now.progress.stats;
  const std::uint64_t fetches = now.progress.counters.urls.fetched;  // with the revisits
  if (now.state != RunState::running) samples_.assign(1, {std::chrono::steady_clock::now(), fetches});
  const double speed = now.state == RunState::running ? pages_a_second(fetches) : 0;
  const std::uint64_t accepted = stats.links.verdicts[Verdict::accepted];
  console_.status(
      fmt::format("{}fetched {}  queued {}  accepted {}  skipped {}  {:.{}f} pages/s  filter {}",
                  prefix_for(now.state), show_count(stats.urls.fetched), show_count(stats.urls.queued),
                  show_count(accepted), show_count(stats.links.verdicts.total() - accepted), speed,
                  speed > 0 && speed < 1 ? 2
                  : speed < 10           ? 1
                                         : 0,
                  show_bytes(stats.filter.bytes)),
      console_.format() == LogFormat::json ? stats_json(stats) : "");
}

double StatusLine::pages_a_second(std::uint64_t fetched) {
  const auto now = std::chrono::steady_clock::now();
  const auto is_far_enough = [&](const Sample& start) {
    return now - start.time >
           (fetched >= start.fetched + pages_in_speed_window ? speed_window : longest_speed_window);
  };
  while (samples_.size() > 1 && is_far_enough(samples_[1])) samples_.pop_front();
  const Sample first = samples_.front();
  samples_.push_back({now, fetched});
  // A cluster's Redis may lose its last commits.
  const auto pages = static_cast<double>(fetched - std::min(fetched, first.fetched));
  return pages / std::chrono::duration<double>(now - first.time).count();
}

}  // namespace seine
