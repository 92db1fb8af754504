#include "app/books/books_text.hpp"

#include <spdlog/fmt/fmt.h>

#include <cmath>

#include "app/quantities.hpp"
#include "frontier/admission/wrong_skips.hpp"
#include "frontier/fault_policy.hpp"
#include "frontier/url/host_name.hpp"
#include "frontier/url/url_view.hpp"

namespace seine {
namespace {

constexpr std::array<std::string_view, verdict_names.size()> verdict_words = {
    "accepted",    "seen before",     "out of scope",      "too deep",         "excluded",
    "blocklisted", "taken for traps", "on nofollow pages", "not web addresses"};

constexpr std::array<std::string_view, trap_names.size()> trap_words = {
    "repeat parts of themselves (--max-repeats)",
    "keep growing longer (--max-growth)",
    "page through an endless calendar (--max-years-ahead)",
    "continue an endless run of numbered pages (--max-run)",
    "lead to one subdomain too many (--max-subdomains)",
    "continue an endless chain of redirects (--max-redirects)",
    "nest sitemaps more than five deep",
    "are longer than 8,192 bytes"};

// "12 this, 3 that", leaving out what is zero.
class Tally {
 public:
  Tally& add(std::uint64_t count, std::string_view what) {
    if (count > 0) text_ += fmt::format("{}{} {}", text_.empty() ? "" : ", ", show_count(count), what);
    return *this;
  }
  // Nothing if all was zero.
  std::string line(std::string_view label) const {
    return text_.empty() ? std::string() : fmt::format("  {:<9}{}\n", label, text_);
  }

 private:
  std::string text_;
};

std::string about(double count) {
  return count < 10 ? fmt::format("{:.2f}", count) : show_count(std::llround(count));
}

std::string wrong_skips_text(const Books& books) {
  const AuditBooks& audit = books.links.audit;
  if (audit.unchecked == 0) return "no new URL was taken for a repeat";
  const std::string expected = audit.expected < 0.01 ? "under 0.01" : "about " + about(audit.expected);
  std::string text = expected + " new URLs are expected to have been taken for repeats";
  if (audit.sample_share == 0) return text + " (no audit)";
  // A catch of nothing gives an interval so wide that it only alarms, where the model expects no loss.
  if (audit.sampled == 0 && audit.expected < 1) return text + "; the audit found none";
  const WrongSkips wrong = estimate_wrong_skips(audit);
  return text +
         fmt::format(
             ";\n           the audit rescued {}, and puts the rest at {} ({} to {}). --audit 1 loses none",
             show_count(audit.caught), show_count(std::llround(wrong.estimate)),
             show_count(std::llround(wrong.low)), show_count(std::llround(wrong.high)));
}

// A cluster's rules cannot be changed, so there no advice names one.
std::string_view advice_for(Fault fault, bool in_cluster) {
  switch (fault) {
    case Fault::certificate:
      return " To trust its issuer, give --ca-file.";
    case Fault::private_address:
      return in_cluster ? " To crawl it, name it on a node's command line."
                        : " To crawl it, name it on the command line or give --allow-private.";
    case Fault::no_such_host:
      return " Check its spelling.";
    case Fault::timeout:
      return " To wait longer, give --timeout.";
    case Fault::robots_unavailable:
      return " A site whose robots.txt fails is not crawled.";
    default:
      return "";
  }
}

std::string stray_redirect_text(const SeedProblem& problem, bool in_cluster) {
  const UrlView from(problem.url);
  const UrlView to(problem.detail);
  const bool same_domain = registered_domain(from.name()) == registered_domain(to.name());
  const char* scope = from.authority() == to.authority() ? "host" : same_domain ? "domain" : "any";
  return fmt::format("{} redirects out of scope, to {}\n  To follow it, add that URL as a seed{}.\n",
                     problem.url, problem.detail,
                     in_cluster ? "" : fmt::format(", or give --scope {}", scope));
}

}  // namespace

std::string books_text(const Books& books) {
  const UrlBooks& urls = books.urls;
  const auto& verdicts = books.links.verdicts;
  const std::uint64_t without_robots = books.faults[Fault::robots_unavailable];
  std::string text = Tally()
                         .add(urls.fetched, fmt::format("fetched ({})", show_bytes(books.bytes)))
                         .add(urls.failed, "failed")
                         .add(urls.dropped_by_robots - without_robots, "forbidden by robots.txt")
                         .add(without_robots, "left out since robots.txt kept failing")
                         .add(urls.dropped_as_private, "on private addresses")
                         .add(urls.dropped_as_excluded, "excluded or blocklisted while queued")
                         .add(urls.in_flight, "being fetched")
                         .add(urls.queued, "still queued")
                         .line("URLs");
  text += Tally()
              .add(books.statuses[2], "fine (2xx)")
              .add(books.statuses[3], "redirected (3xx)")
              .add(books.statuses[4], "missing or refused (4xx)")
              .add(books.statuses[5], "with a server error (5xx)")
              .add(books.statuses[0] + books.statuses[1], "other")
              .line("Answers");

  Tally errors;
  for (std::size_t i = 0; i < fault_count; ++i) {
    const auto fault = static_cast<Fault>(i);
    if (is_error(fault)) errors.add(books.faults[fault], policy_for(fault).name);
  }
  text += errors.line("Errors");

  const std::uint64_t accepted = verdicts[Verdict::accepted];
  text += fmt::format("  Links    {} offered: {} accepted, {} skipped\n", show_count(verdicts.total()),
                      show_count(accepted), show_count(verdicts.total() - accepted));
  Tally skipped;
  for (std::size_t i = 1; i < verdict_words.size(); ++i) skipped.add(verdicts.values[i], verdict_words[i]);
  text += skipped.line("Skipped");

  const FilterBooks& filter = books.filter;
  text +=
      fmt::format("  Filter   {} in {}{}, error rate {:.1e} of at most {:g}\n", show_bytes(filter.bytes),
                  show_counted(filter.layers, "layer"), filter.at_memory_limit ? ", at its memory limit" : "",
                  filter.error_rate, filter.error_rate_limit);
  return text + "  Lost     " + wrong_skips_text(books) + '\n';
}

std::string cluster_text(const ClusterReport& cluster) {
  std::string text = fmt::format("  Nodes    {} running, with {} of the {} partitions", cluster.nodes.size(),
                                 cluster.partitions - cluster.without_owner, cluster.partitions);
  if (cluster.unread_batches > 0)
    text += "; batches of links on their way: " + show_count(cluster.unread_batches);
  for (const NodeReport& node : cluster.nodes) {
    text += fmt::format("\n           {} has {}, and has fetched {}", printable(node.name), node.partitions,
                        show_count(node.fetched));
  }
  return text + '\n';
}

std::string limits_text(const Books& books) {
  std::string text;
  const auto add = [&](std::uint64_t count, std::string_view what) {
    if (count > 0) text += fmt::format("  Cut off  {}: {}\n", what, show_count(count));
  };
  for (std::size_t i = 0; i < trap_words.size(); ++i)
    add(books.links.traps.values[i], fmt::format("links that {}", trap_words[i]));
  add(books.links.verdicts[Verdict::too_deep], "links that lie too deep (--max-depth)");
  add(books.faults[Fault::too_large], "bodies that are too large (--max-body)");
  add(books.faults[Fault::too_slow], "bodies that took too long (--timeout)");
  add(books.faults[Fault::unwanted_type], "bodies that are of other types (--types)");
  add(books.faults[Fault::too_many_links], "documents that have too many links");
  add(books.urls.dropped_as_private, "URLs that lie on private addresses (--allow-private)");
  return text;
}

std::string_view trap_text(Trap trap) { return trap_words[static_cast<std::size_t>(trap)]; }

std::string seed_problems_text(const Progress& progress) {
  const bool in_cluster = progress.cluster.has_value();
  std::string text;
  for (const SeedProblem& problem : progress.seed_problems) {
    if (problem.is_stray_redirect()) {
      text += stray_redirect_text(problem, in_cluster);
    } else if (problem.status != 0) {
      text += fmt::format("{} answered with status {}.\n", problem.url, problem.status);
    } else {
      text += fmt::format("{} was not fetched ({}): {}.{}\n", problem.url, policy_for(problem.fault).name,
                          printable(problem.detail), advice_for(problem.fault, in_cluster));
    }
  }
  if (const std::uint64_t named = progress.seed_problems.size(); progress.seed_problem_count > named) {
    const std::uint64_t rest = progress.seed_problem_count - named;
    text += named > 0 ? "... and " + show_count(rest) + " more" : show_counted(rest, "seed") + " led nowhere";
    text += ". `seine export DIR --seeds` tells how each seed fared.\n";
  }
  return text;
}

}  // namespace seine
