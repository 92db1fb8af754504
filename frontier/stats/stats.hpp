// The counts of a crawl. The order of `fields` and of each enum is the format: add at the end only.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <string_view>

#include "base/time.hpp"
#include "frontier/stats/fault.hpp"
#include "frontier/stats/rendering.hpp"

namespace seine {

// What became of a link.
enum class Verdict : std::uint8_t {
  accepted,
  seen,
  out_of_scope,
  too_deep,
  excluded,
  blocklisted,
  trap,
  nofollow,
  invalid,
};
constexpr std::array<std::string_view, 9> verdict_names = {
    "accepted", "seen", "out_of_scope", "too_deep", "excluded", "blocklisted", "trap", "nofollow", "invalid"};

// The limit that took a link for a trap. Only format 3 has links of the first four kinds.
enum class Trap : std::uint8_t {
  repeats,
  growth,
  calendar,
  run,
  subdomains,
  redirects,
  sitemaps,
  length,
  fruitless
};
constexpr std::array<std::string_view, 9> trap_names = {
    "repeats", "growth", "calendar", "run", "subdomains", "redirects", "sitemaps", "length", "fruitless"};

constexpr std::string_view name_of(Verdict verdict) {
  return verdict_names[static_cast<std::size_t>(verdict)];
}
constexpr std::string_view name_of(Trap trap) { return trap_names[static_cast<std::size_t>(trap)]; }

// A count for each value of an enum.
template <class Enum, std::size_t size>
struct Counts {
  std::array<std::uint64_t, size> values{};

  std::uint64_t& operator[](Enum which) { return values[static_cast<std::size_t>(which)]; }
  std::uint64_t operator[](Enum which) const { return values[static_cast<std::size_t>(which)]; }
  std::uint64_t total() const { return std::accumulate(values.begin(), values.end(), std::uint64_t{0}); }
  void operator+=(const Counts& other) {
    for (std::size_t i = 0; i < size; ++i) values[i] += other.values[i];
  }
  void fields(auto& io) { io(values); }
};

// New URLs that the filter took for seen.
struct AuditStats {
  double expected = 0;          // stayed skipped, by the filter's model
  std::uint64_t caught = 0;     // found by the audit, and accepted after all
  std::uint64_t sampled = 0;    // those of them caught while only a share was audited
  double estimate = 0;          // stayed skipped: what those catches stand for
  std::uint64_t unchecked = 0;  // "seen" answers that were taken on trust
  double sample_share = 0;      // the share that was audited when the last of those was given

  void fields(auto& io) { io(expected, caught, sampled, estimate, unchecked, sample_share); }
};

// Links offered are not counted apart: they are the sum of the verdicts.
struct LinkStats {
  Counts<Verdict, verdict_names.size()> verdicts;
  Counts<Trap, trap_names.size()> traps;
  AuditStats audit;

  void operator+=(const LinkStats& other) {
    verdicts += other.verdicts;
    traps += other.traps;
    audit.expected += other.audit.expected;
    audit.caught += other.audit.caught;
    audit.sampled += other.audit.sampled;
    audit.estimate += other.audit.estimate;
    audit.unchecked += other.audit.unchecked;
    if (other.audit.unchecked > 0) audit.sample_share = other.audit.sample_share;
  }
  void fields(auto& io) { io(verdicts, traps, audit); }
};

// Every accepted URL is in exactly one of these.
struct UrlStats {
  std::uint64_t queued = 0;
  std::uint64_t in_flight = 0;
  std::uint64_t fetched = 0;
  std::uint64_t failed = 0;
  std::uint64_t dropped_by_robots = 0;
  std::uint64_t dropped_as_private = 0;
  std::uint64_t dropped_as_excluded = 0;
  std::uint64_t removed = 0;

  std::uint64_t dropped() const {
    return dropped_by_robots + dropped_as_private + dropped_as_excluded + removed;
  }
  void operator+=(const UrlStats& other) {
    queued += other.queued;
    in_flight += other.in_flight;
    fetched += other.fetched;
    failed += other.failed;
    dropped_by_robots += other.dropped_by_robots;
    dropped_as_private += other.dropped_as_private;
    dropped_as_excluded += other.dropped_as_excluded;
    removed += other.removed;
  }
  void fields(auto& io) {
    io(queued, in_flight, fetched, failed, dropped_by_robots, dropped_as_private, dropped_as_excluded,
       removed);
  }
};

// How long answers took, until their first byte.
struct ResponseTimes {
  static constexpr std::array<int, 10> bounds_ms = {10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10'000};

  // Of the answers above the bound before, and up to this one. The last has those above all bounds.
  std::array<std::uint64_t, bounds_ms.size() + 1> counts{};
  Duration sum{};

  void add(Duration time) {
    const auto ms = std::chrono::ceil<std::chrono::milliseconds>(time).count();
    ++counts[std::lower_bound(bounds_ms.begin(), bounds_ms.end(), ms) - bounds_ms.begin()];
    sum += time;
  }
  void operator+=(const ResponseTimes& other) {
    for (std::size_t i = 0; i < counts.size(); ++i) counts[i] += other.counts[i];
    sum += other.sum;
  }
  void fields(auto& io) { io(counts, sum); }
};

struct SeenSetStats {
  std::uint64_t keys = 0;
  std::uint64_t layers = 0;
  std::uint64_t bytes = 0;
  double fill = 0;
  double error_rate = 0;
  double error_rate_limit = 0;
  double audit_share = 0;
  bool at_memory_limit = false;
  std::uint64_t frozen_keys = 0;  // the rest of `keys` and `bytes` are in the live layers
  std::uint64_t frozen_bytes = 0;
  std::uint64_t live_layers = 0;

  double bits_per_key() const {
    return keys == 0 ? 0 : 8 * static_cast<double>(bytes) / static_cast<double>(keys);
  }
  void fields(auto& io) {
    io(keys, layers, bytes, fill, error_rate, error_rate_limit, audit_share, at_memory_limit, frozen_keys,
       frozen_bytes, live_layers);
  }
};

// Later visits of URLs that were settled.
struct RevisitStats {
  std::uint64_t made = 0;
  std::uint64_t changed = 0;

  void fields(auto& io) { io(made, changed); }
};

// All but the last are sums over the fetched URLs.
struct RenderStats {
  Counts<RenderReason, render_reason_names.size()> pages;  // nothing is counted under `none`
  std::uint64_t links = 0;
  std::uint64_t refused = 0;
  std::uint64_t scroll_limits = 0;
  std::uint64_t stayed_empty = 0;
  std::uint64_t requests = 0;  // that were made for pages in the browser

  std::uint64_t rendered() const {
    return std::accumulate(pages.values.begin() + static_cast<int>(RenderReason::always), pages.values.end(),
                           std::uint64_t{0});
  }
  void count(const Rendering& page, int change) {
    if (page.reason == RenderReason::none) return;
    pages[page.reason] += change;
    links += std::int64_t{change} * page.links;
    refused += std::int64_t{change} * page.refused;
    scroll_limits += page.scroll_limit ? change : 0;
    stayed_empty += page.stayed_empty ? change : 0;
  }
  void operator+=(const RenderStats& other) {
    pages += other.pages;
    links += other.links;
    refused += other.refused;
    scroll_limits += other.scroll_limits;
    stayed_empty += other.stayed_empty;
    requests += other.requests;
  }
  void fields(auto& io) { io(pages, links, refused, scroll_limits, stayed_empty, requests); }
};

struct Stats {
  LinkStats links;
  UrlStats urls;
  SeenSetStats filter;
  Counts<Fault, fault_count> faults;  // of the settled URLs
  Counts<int, 6> statuses;            // of the fetched URLs, by first digit; 0 stands for 600 and above
  std::uint64_t bytes = 0;            // of all bodies, as sent
  ResponseTimes response_times;
  RevisitStats revisits;
  RenderStats rendering;

  // Of all but the filter.
  void operator+=(const Stats& other) {
    links += other.links;
    urls += other.urls;
    faults += other.faults;
    statuses += other.statuses;
    bytes += other.bytes;
    response_times += other.response_times;
    revisits.made += other.revisits.made;
    revisits.changed += other.revisits.changed;
    rendering += other.rendering;
  }
  void fields(auto& io) {
    io(links, urls, filter, faults, statuses, bytes, response_times, revisits, rendering);
  }
};

}  // namespace seine
