#include "server/stats/stats_model.hpp"

#include <spdlog/fmt/fmt.h>

#include <cmath>

#include "base/quantities.hpp"
#include "frontier/model/fault_policy.hpp"
#include "frontier/stats/wrong_skips.hpp"

namespace seine {
namespace {

struct Reason {
  std::string_view words;
  std::string_view meaning;
};

constexpr std::array<Reason, verdict_names.size()> reasons = {{
    {"accepted", ""},
    {"seen before", "The link is a duplicate of a URL that was already accepted."},
    {"out of scope", "The URL is outside the --scope of every seed."},
    {"too deep", "The URL is more links away from a seed than --max-depth allows."},
    {"excluded", "The URL matches --exclude, or does not match --include."},
    {"blocklisted", "The URL or its host is in a --blocklist."},
    {"in crawler traps", "The URL appears to be in a part of a site that generates pages without end."},
    {"on nofollow pages", "The page asks crawlers not to follow its links."},
    {"invalid or not HTTP",
     "The link is malformed, or has a scheme other than http or https, such as mailto:."},
}};

// In the order of Fault. Each reads well after a count, and in brackets.
constexpr std::array<std::string_view, fault_count> fault_words = {"no error",
                                                                   "postponed",
                                                                   "disallowed by robots.txt",
                                                                   "private address",
                                                                   "host not found",
                                                                   "DNS lookup failed",
                                                                   "network unreachable",
                                                                   "connection failed",
                                                                   "proxy failed",
                                                                   "certificate not trusted",
                                                                   "TLS handshake failed",
                                                                   "timed out",
                                                                   "connection lost",
                                                                   "invalid response",
                                                                   "lease expired",
                                                                   "server error",
                                                                   "server overloaded",
                                                                   "robots.txt unavailable",
                                                                   "download incomplete",
                                                                   "download too slow",
                                                                   "response too large",
                                                                   "decompression failed",
                                                                   "too many links",
                                                                   "invalid sitemap",
                                                                   "not one of --types",
                                                                   "excluded or blocklisted",
                                                                   "removed on request",
                                                                   "rendering failed",
                                                                   "rendered in part"};
static_assert(!fault_words.back().empty());

// In the order of Trap.
constexpr std::array<std::string_view, trap_names.size()> trap_words = {
    "repeat the same parts over and over",
    "keep growing longer",
    "page through an endless calendar",
    "continue an endless run of numbered pages",
    "lead to too many subdomains (--max-subdomains)",
    "continue an endless chain of redirects (--max-redirects)",
    "nest sitemaps more than five deep",
    "are longer than 8,192 bytes",
    "keep leading to pages with nothing new (--max-fruitless)"};

std::string show_rounded(double count) { return show_count(std::llround(count)); }

std::string show_expected(double count) {
  if (count < 0.01) return "under 0.01";
  return count < 10 ? fmt::format("{:.2f}", count) : show_rounded(count);
}

// What the audit found while it checked only a share of the duplicates.
std::string sample_text(const AuditStats& audit, const WrongSkips& wrong) {
  if (audit.sampled == 0 && audit.sample_share == 0)
    return "No duplicates were verified on disk (--audit 0), so this was not measured.";
  // The interval around a catch of nothing tells the size of the sample, and nothing about the filter.
  if (audit.sampled == 0 && audit.caught > 0)
    return "At first only a sample of the duplicates was verified on disk, and none was a new URL.";
  if (audit.sampled == 0) return "A sample of the duplicates was verified on disk, and none was a new URL.";
  return fmt::format("Verifying a sample on disk suggests {} ({} to {}, with 95% confidence).",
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
      {"robots", "disallowed by robots.txt", urls.dropped_by_robots - without_robots},
      {"robots_unavailable", "not fetched because robots.txt was unavailable", without_robots},
      {"private_address", "on private addresses", urls.dropped_as_private, "urls.dropped.private_address"},
      {"excluded", "excluded or blocklisted while queued", urls.dropped_as_excluded, "urls.dropped.excluded"},
      {"removed", "removed on request", urls.removed, "urls.dropped.removed"}};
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
  return {{"2xx", "successful (2xx)", stats.statuses[2], "statuses.2xx"},
          {"3xx", "redirected (3xx)", stats.statuses[3], "statuses.3xx"},
          {"4xx", "not found or refused (4xx)", stats.statuses[4], "statuses.4xx"},
          {"5xx", "with a server error (5xx)", stats.statuses[5], "statuses.5xx"},
          {"other", "other", stats.statuses[0] + stats.statuses[1], "statuses.other"}};
}

StatEntries error_entries(const Stats& stats) {
  StatEntries entries;
  for (std::size_t i = 0; i < fault_count; ++i) {
    const auto fault = static_cast<Fault>(i);
    const std::string name(policy_for(fault).name);
    if (is_error(fault) && stats.faults[fault] > 0)
      entries.push_back({name, std::string(words_for(fault)), stats.faults[fault], "errors." + name});
  }
  return entries;
}

StatEntries trap_entries(const Stats& stats) {
  StatEntries entries;
  for (std::size_t i = 0; i < trap_names.size(); ++i) {
    const std::string name(trap_names[i]);
    if (const std::uint64_t count = stats.links.traps.values[i]; count > 0)
      entries.push_back({name, std::string(trap_words[i]), count, "links.traps." + name});
  }
  return entries;
}

std::string_view words_for(Verdict verdict) { return reasons[static_cast<std::size_t>(verdict)].words; }
std::string_view words_for(Fault fault) { return fault_words[static_cast<std::size_t>(fault)]; }
std::string_view words_for(Trap trap) { return trap_words[static_cast<std::size_t>(trap)]; }

FilterAccuracy filter_accuracy(const Stats& stats) {
  const AuditStats& audit = stats.links.audit;
  FilterAccuracy accuracy{.figure = "None", .headline = "No URL was wrongly skipped."};
  if (audit.unchecked > 0) {
    const WrongSkips wrong = estimate_wrong_skips(audit);
    // The model is far more exact than a sample, unless the sample shows it to be wrong.
    const bool refuted = audit.sampled > 0 && (audit.expected < wrong.low || audit.expected > wrong.high);
    const auto lost = static_cast<std::uint64_t>(std::llround(refuted ? wrong.estimate : audit.expected));
    accuracy.has_losses = lost > 0;
    if (lost > 0) accuracy.figure = "About " + show_count(lost);
    accuracy.headline = lost > 0 ? "About " + show_counted(lost, "URL was", "URLs were") + " wrongly skipped."
                                 : "Most likely no URL was wrongly skipped.";
    accuracy.details = {
        "The number expected from the filter's error rate is " + show_expected(audit.expected) + '.',
        sample_text(audit, wrong)};
  }
  if (stats.filter.at_memory_limit) {
    accuracy.details.emplace_back(
        "The filter is at its memory limit, so every duplicate is now verified on disk.");
  } else if (stats.filter.audit_share == 1) {
    accuracy.details.emplace_back("Every duplicate is verified on disk.");
  }
  if (audit.caught > 0)
    accuracy.details.push_back((audit.sampled == 0 && audit.unchecked > 0
                                    ? "Since then, verification has saved "
                                    : "Verification has saved ") +
                               show_counted(audit.caught, "URL") + " from being wrongly skipped.");
  if (accuracy.has_losses && stats.filter.audit_share < 1)
    accuracy.details.emplace_back("To lose no URLs at all, use --audit 1.");
  return accuracy;
}

}  // namespace seine
