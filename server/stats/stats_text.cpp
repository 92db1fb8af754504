#include "server/stats/stats_text.hpp"

#include <spdlog/fmt/fmt.h>

#include "base/quantities.hpp"
#include "frontier/model/fault_policy.hpp"
#include "frontier/url/host_name.hpp"
#include "frontier/url/url_view.hpp"
#include "server/stats/stats_model.hpp"

namespace seine {
namespace {

constexpr std::array<std::string_view, trap_names.size()> trap_words = {
    "repeat parts of themselves",
    "keep growing longer",
    "page through an endless calendar",
    "continue an endless run of numbered pages",
    "lead to one subdomain too many (--max-subdomains)",
    "continue an endless chain of redirects (--max-redirects)",
    "nest sitemaps more than five deep",
    "are longer than 8,192 bytes",
    "go on from pages with nothing new (--max-fruitless)"};

// "12 this, 3 that" after its label, leaving out what is zero. Nothing if all is.
std::string tally_line(std::string_view label, const StatEntries& entries) {
  std::string text;
  for (const StatEntry& entry : entries) {
    if (entry.count > 0)
      text += fmt::format("{}{} {}", text.empty() ? "" : ", ", show_count(entry.count), entry.words);
  }
  return text.empty() ? text : fmt::format("  {:<9}{}\n", label, text);
}

std::string set_aside_lines(const Progress& progress) {
  std::string text;
  std::uint64_t rest = progress.stats.links.traps[Trap::fruitless];
  if (rest == 0) return text;
  for (const SetAside& family : progress.set_aside) {
    text += fmt::format("{:11}{}{}\n", "", family.first_url,
                        family.links > 1 ? " and " + show_count(family.links - 1) + " like it" : "");
    rest -= std::min(rest, family.links);
  }
  if (rest > 0 && !text.empty()) text += fmt::format("{:11}and {}\n", "", show_counted(rest, "other link"));
  return text + fmt::format("{:11}To follow one, give it as a seed.{}\n", "",
                            progress.cluster ? "" : " A higher --max-fruitless follows them all further.");
}

// A crawl without losses needs no more than the verdict.
std::string verdict_lines(const Stats& stats) {
  const FilterVerdict verdict = filter_verdict(stats);
  std::string text = fmt::format("{:11}{}\n", "", verdict.headline);
  if (!verdict.has_losses && stats.links.audit.caught == 0) return text;
  for (const std::string& sentence : verdict.grounds) text += fmt::format("{:11}{}\n", "", sentence);
  return text;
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

std::string stats_text(const Stats& stats) {
  StatEntries urls = url_entries(stats);
  urls.front().words += fmt::format(" ({})", show_bytes(stats.bytes));
  std::string text = tally_line("URLs", urls) + tally_line("Answers", status_entries(stats)) +
                     tally_line("Errors", error_entries(stats));

  const auto& verdicts = stats.links.verdicts;
  const std::uint64_t accepted = verdicts[Verdict::accepted];
  text += fmt::format("  Links    {} offered: {} accepted, {} skipped\n", show_count(verdicts.total()),
                      show_count(accepted), show_count(verdicts.total() - accepted));
  text += tally_line("Skipped", skip_entries(stats));

  const SeenSetStats& filter = stats.filter;
  text +=
      fmt::format("  Filter   {} in {}{}, error rate {:.1e} of at most {:g}\n", show_bytes(filter.bytes),
                  show_counted(filter.layers, "layer"), filter.at_memory_limit ? ", at its memory limit" : "",
                  filter.error_rate, filter.error_rate_limit);
  return text + verdict_lines(stats);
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

std::string limits_text(const Progress& progress) {
  const Stats& stats = progress.stats;
  std::string text;
  const auto add = [&](std::uint64_t count, std::string_view what) {
    if (count > 0) text += fmt::format("  Cut off  {}: {}\n", what, show_count(count));
  };
  for (std::size_t i = 0; i < trap_words.size(); ++i)
    add(stats.links.traps.values[i], fmt::format("links that {}", trap_words[i]));
  text += set_aside_lines(progress);
  add(stats.links.verdicts[Verdict::too_deep], "links that lie too deep (--max-depth)");
  add(stats.faults[Fault::too_large], "bodies that are too large (--max-body)");
  add(stats.faults[Fault::too_slow], "bodies that took too long (--timeout)");
  add(stats.faults[Fault::unwanted_type], "bodies that are of other types (--types)");
  add(stats.faults[Fault::too_many_links], "documents that have too many links");
  add(stats.urls.dropped_as_private, "URLs that lie on private addresses (--allow-private)");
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
