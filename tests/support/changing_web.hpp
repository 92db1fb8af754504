// A continuous crawl of pages that change at random, on a clock of its own. A test and a benchmark share it.
#pragma once

#include <random>

#include "frontier/partition/partition.hpp"

namespace seine::test {

struct Freshness {
  std::uint64_t requests = 0;
  double share = 0;  // of the time in which the crawl's copy of a page was the current one
};

// Each page changes as a Poisson process, with its own mean time between changes. Every crawl of one web
// meets the same changes.
class ChangingWeb {
 public:
  ChangingWeb(const std::vector<Duration>& times_between_changes, Duration span) : span_(span) {
    std::mt19937_64 random(1);
    for (const Duration mean : times_between_changes) {
      std::vector<Time>& changes = changes_.emplace_back();
      std::exponential_distribution<double> gap(1 / static_cast<double>(mean.count()));
      for (Time time = start; time < start + span;)
        changes.push_back(time += Duration(std::llround(gap(random))));
    }
  }

  // The bounds that make about as many requests with one interval for all pages, and no fewer.
  RevisitBounds fixed_interval(std::uint64_t requests) const {
    const Duration interval = span_ / static_cast<std::int64_t>(requests / changes_.size() + 1);
    return {interval, interval};
  }

  Freshness crawl(Store& store, RevisitBounds bounds) const {
    SteppedClock clock;
    FrontierOptions options{.politeness = {.delay = {}, .robots = false}, .revisits = bounds, .seed = 1};
    options.filter.capacity = changes_.size();
    Partition partition(store, clock, options, nullptr);
    for (std::size_t page = 0; page < changes_.size(); ++page) {
      const std::string url = "http://h" + std::to_string(page % 20) + ".test/" + std::to_string(page);
      partition.offer(std::array<std::string_view, 1>{url}, SeedSource::list);
    }

    Freshness result;
    Duration fresh{};
    std::vector<Time> fresh_until(changes_.size(), start);
    while (clock.time < start + span_) {
      if (partition.batch_fill() == BatchFill::full) commit(partition.state());
      const Leases given = partition.lease(100);
      if (given.leases.empty()) clock.time = std::max(clock.time, given.ask_again);
      for (const Lease& lease : given.leases) {
        const std::size_t page = std::stoul(lease.url.substr(lease.url.rfind('/') + 1));
        const auto next_change = std::ranges::upper_bound(changes_[page], clock.time);
        const Time until = std::min(*next_change, start + span_);
        fresh += until - std::max(std::exchange(fresh_until[page], until), clock.time);
        const auto version = static_cast<std::uint64_t>(next_change - changes_[page].begin());
        partition.complete(lease, {.status = 200, .digest = version + 1}, {});
        ++result.requests;
      }
    }
    result.share = static_cast<double>(fresh.count()) / static_cast<double>(span_.count() * changes_.size());
    return result;
  }

 private:
  static constexpr Time start = std::chrono::sys_days(std::chrono::year(2026) / 1 / 1);

  struct SteppedClock final : Clock {
    Time now() const override { return time; }
    Time time = start;
  };

  Duration span_;
  std::vector<std::vector<Time>> changes_;  // of each page; the last lies beyond the span
};

}  // namespace seine::test
