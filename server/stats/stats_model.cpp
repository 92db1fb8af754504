#include "server/stats/stats_model.hpp"

#include <spdlog/fmt/fmt.h>

#include <cmath>

#include "base/quantities.hpp"
#include "frontier/model/fault_policy.hpp"
#include "frontier/stats/wrong_skips.hpp"
#include "server/stats/stats_text.hpp"

namespace seine {
namespace {

struct Reason {
  std::string_view words;
  std::string_view meaning;
};

constexpr std::array<Reason, verdict_names.size()> reasons = {{
    {"accepted", ""},
    {"seen before", "The URL was accepted earlier, so the link is a repeat."},
    {"out of scope", "No seed covers the URL under --scope."},
    {"too deep", "The URL is more links from a seed than --max-depth allows."},
    {"excluded", "--include or --exclude keeps the URL out."},
    {"blocklisted", "A --blocklist names the URL or its host."},
    {"taken for traps", "The URL looks like part of a site without an end."},
    {"on nofollow pages", "The page asks that none of its links be followed."},
    {"not web addresses", "The link is malformed, or neither http nor https, as mailto: is."},
}};

std::string show_rounded(double count) { return show_count(std::llround(count)); }

std::string show_expected(double count) {
  if (count < 0.01) return "under 0.01";
  return count < 10 ? fmt::format("{:.2f}", count) : show_rounded(count);
}

// What the audit found while it checked only a share of the repeats.
std::string sample_text(const AuditStats& audit, const WrongSkips& wrong) {
  if (audit.sampled == 0 && audit.sample_share == 0)
    return "The audit was off (--audit 0), so nothing was measured.";
  // The interval around a catch of nothing tells the size of the sample, and nothing about the filter.
  if (audit.sampled == 0 && audit.caught > 0)
    return "While the audit checked only a sample of the repeats, it found no new URL.";
  if (audit.sampled == 0) return "The audit checked a sample of the repeats, and found no new URL in it.";
  return fmt::format("The audit's sample puts it at {} ({} to {}, with 95% confidence).",
                     show_rounded(wrong.estimate), show_rounded(wrong.low), show_rounded(wrong.high));
}

}  // namespace

StatEntries url_entries(const Stats& stats) {
  const UrlStats& urls = stats.urls;
  const std::uint64_t without_robots = stats.faults[Fault::robots_unavailable];
  return {
      {"fetched", "fetched", urls.fetched, "urls.fetched"},
      {"in_flight", "being fetched", urls.in_flight, "urls.in_flight"},
      {"queued", "still queued", urls.queued, "urls.queued"},
      {"failed", "failed", urls.failed, "urls.failed"},
      {"robots", "forbidden by robots.txt", urls.dropped_by_robots - without_robots},
      {"robots_unavailable", "left out since robots.txt kept failing", without_robots},
      {"private_address", "on private addresses", urls.dropped_as_private, "urls.dropped.private_address"},
      {"excluded", "excluded or blocklisted while queued", urls.dropped_as_excluded,
       "urls.dropped.excluded"}};
}

StatEntries skip_entries(const Stats& stats) {
  StatEntries entries;
  for (std::size_t i = 1; i < reasons.size(); ++i) {
    const std::string name(verdict_names[i]);
    entries.push_back({name, std::string(reasons[i].words), stats.links.verdicts.values[i],
                       "links.skipped." + name, reasons[i].meaning});
  }
  return entries;
}

StatEntries status_entries(const Stats& stats) {
  return {{"2xx", "fine (2xx)", stats.statuses[2], "statuses.2xx"},
          {"3xx", "redirected (3xx)", stats.statuses[3], "statuses.3xx"},
          {"4xx", "missing or refused (4xx)", stats.statuses[4], "statuses.4xx"},
          {"5xx", "with a server error (5xx)", stats.statuses[5], "statuses.5xx"},
          {"other", "other", stats.statuses[0] + stats.statuses[1], "statuses.other"}};
}

StatEntries error_entries(const Stats& stats) {
  StatEntries entries;
  for (std::size_t i = 0; i < fault_count; ++i) {
    const auto fault = static_cast<Fault>(i);
    const std::string name(policy_for(fault).name);
    if (is_error(fault) && stats.faults[fault] > 0)
      entries.push_back({name, name, stats.faults[fault], "errors." + name});
  }
  return entries;
}

StatEntries trap_entries(const Stats& stats) {
  StatEntries entries;
  for (std::size_t i = 0; i < trap_names.size(); ++i) {
    const std::string name(trap_names[i]);
    if (const std::uint64_t count = stats.links.traps.values[i]; count > 0)
      entries.push_back({name, std::string(trap_text(static_cast<Trap>(i))), count, "links.traps." + name});
  }
  return entries;
}

std::string_view words_for(Verdict verdict) { return reasons[static_cast<std::size_t>(verdict)].words; }

FilterVerdict filter_verdict(const Stats& stats) {
  const AuditStats& audit = stats.links.audit;
  FilterVerdict verdict{.figure = "None", .headline = "No URL was wrongly skipped."};
  if (audit.unchecked > 0) {
    const WrongSkips wrong = estimate_wrong_skips(audit);
    // The model is far more exact than a sample, unless the sample shows it to be wrong.
    const bool refuted = audit.sampled > 0 && (audit.expected < wrong.low || audit.expected > wrong.high);
    const auto lost = static_cast<std::uint64_t>(std::llround(refuted ? wrong.estimate : audit.expected));
    verdict.has_losses = lost > 0;
    if (lost > 0) verdict.figure = "About " + show_count(lost);
    verdict.headline = lost > 0 ? "About " + show_counted(lost, "URL was", "URLs were") + " wrongly skipped."
                                : "Most likely no URL was wrongly skipped.";
    verdict.grounds = {"The filter's model expects " + show_expected(audit.expected) + '.',
                       sample_text(audit, wrong)};
  }
  if (stats.filter.at_memory_limit) {
    verdict.grounds.emplace_back("The filter is at its memory limit, so the audit now checks every repeat.");
  } else if (stats.filter.audit_share == 1) {
    verdict.grounds.emplace_back("The audit checks every repeat.");
  }
  if (audit.caught > 0)
    verdict.grounds.push_back((audit.sampled == 0 && audit.unchecked > 0 ? "Since then it has rescued "
                                                                         : "The audit has rescued ") +
                              show_counted(audit.caught, "URL") + " from being wrongly skipped.");
  if (verdict.has_losses && stats.filter.audit_share < 1)
    verdict.grounds.emplace_back("With --audit 1, no URL is wrongly skipped.");
  return verdict;
}

}  // namespace seine
