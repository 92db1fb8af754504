#include "server/stats/stats_text.hpp"

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include <utility>

#include "base/quantities.hpp"
#include "frontier/url/host_name.hpp"
#include "frontier/url/url_view.hpp"
#include "server/stats/rendering_text.hpp"
#include "server/stats/stats_model.hpp"

namespace seine {
namespace {

// The label has a column of its own, which is empty where a line continues the one before.
std::string row(std::string_view label, std::string_view text) {
  return fmt::format("  {:<9}{}\n", label, text);
}

// "12 this, 3 that" after its label, leaving out what is zero. Nothing if all is.
std::string tally_line(std::string_view label, const StatEntries& entries) {
  std::string text;
  for (const StatEntry& entry : entries) {
    if (entry.count > 0)
      text += fmt::format("{}{} {}", text.empty() ? "" : ", ", show_count(entry.count), entry.words);
  }
  return text.empty() ? text : row(label, text);
}

std::string set_aside_lines(const Progress& progress) {
  std::string text;
  std::uint64_t rest = progress.stats.links.traps[Trap::fruitless];
  if (rest == 0) return text;
  for (const SetAside& family : progress.set_aside) {
    text += row(
        "", family.first_url + (family.links > 1 ? " and " + show_count(family.links - 1) + " like it" : ""));
    rest -= std::min(rest, family.links);
  }
  if (rest > 0 && !text.empty()) text += row("", "and " + show_counted(rest, "other link"));
  return text + row("", progress.cluster
                            ? "To follow one, add it as a seed."
                            : "To follow one, add it as a seed. To follow all, raise --max-fruitless.");
}

// A crawl without losses needs no more than the headline.
std::string accuracy_lines(const Stats& stats) {
  const FilterAccuracy accuracy = filter_accuracy(stats);
  std::string text = row("", accuracy.headline);
  if (!accuracy.has_losses && stats.links.audit.caught == 0) return text;
  for (const std::string& sentence : accuracy.details) text += row("", sentence);
  return text;
}

// A cluster's rules cannot be changed, so there no advice names one.
std::string_view advice_for(Fault fault, bool in_cluster) {
  switch (fault) {
    case Fault::certificate:
      return " To trust its issuer, use --ca-file.";
    case Fault::private_address:
      return in_cluster ? " To crawl it, give it as a seed on a node's command line."
                        : " To crawl it, give it as a seed on the command line, or use --allow-private.";
    case Fault::no_such_host:
      return " Check the spelling of the host name.";
    case Fault::timeout:
      return " To wait longer, raise --timeout.";
    case Fault::robots_unavailable:
      return " A site is not crawled while its robots.txt is unavailable.";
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
                     in_cluster ? "" : fmt::format(", or use --scope {}", scope));
}

// Seeds that failed for the same reason, as all do on a host that is down, are listed with the first of them.
std::string unfetched_seeds_text(const SeedProblem& problem, const std::vector<SeedProblem>& all,
                                 bool in_cluster) {
  std::vector<std::string_view> urls;
  for (const SeedProblem& other : all) {
    if (other.status == 0 && other.fault == problem.fault && other.detail == problem.detail)
      urls.push_back(other.url);
  }
  if (urls.front() != problem.url) return "";
  const std::string why = fmt::format("not fetched ({}): {}.{}\n", words_for(problem.fault),
                                      printable(problem.detail), advice_for(problem.fault, in_cluster));
  if (urls.size() == 1) return problem.url + " was " + why;
  return fmt::format("{} seeds were {}  {}\n", urls.size(), why, fmt::join(urls, "\n  "));
}

std::string show_bits(double bits) {
  return bits < 100 ? fmt::format("{:.1f}", bits) : show_count(static_cast<std::uint64_t>(bits));
}

}  // namespace

std::string stats_text(const Stats& stats) {
  StatEntries urls = url_entries(stats);
  urls.front().words += fmt::format(" ({})", show_bytes(stats.bytes));
  std::string text = tally_line("URLs", urls) + tally_line("Status", status_entries(stats)) +
                     tally_line("Errors", error_entries(stats));

  if (stats.revisits.made > 0) {
    text += row("Revisits", show_count(stats.revisits.made) + " made, " + show_count(stats.revisits.changed) +
                                " found a change");
  }
  std::string_view label = "Scripts";
  for (const std::string& sentence : rendering_sentences(stats.rendering))
    text += row(std::exchange(label, ""), sentence);
  const auto& verdicts = stats.links.verdicts;
  const std::uint64_t accepted = verdicts[Verdict::accepted];
  text += fmt::format("  Links    {} found: {} accepted, {} skipped\n", show_count(verdicts.total()),
                      show_count(accepted), show_count(verdicts.total() - accepted));
  text += tally_line("Skipped", skip_entries(stats));

  const SeenSetStats& filter = stats.filter;
  text += fmt::format("  Filter   {}{}{}, error rate {:.1e} (limit {:g})\n", show_bytes(filter.bytes),
                      filter.keys > 0 ? " (" + show_bits(filter.bits_per_key()) + " bits per URL)" : "",
                      filter.at_memory_limit ? ", at its memory limit" : "", filter.error_rate,
                      filter.error_rate_limit);
  text += fmt::format("           {} frozen, and {} live{}\n", show_counted(filter.frozen_keys, "URL"),
                      show_count(filter.keys - filter.frozen_keys),
                      filter.live_layers > 0 ? " in " + show_counted(filter.live_layers, "layer") : "");
  return text + accuracy_lines(stats);
}

std::string cluster_text(const ClusterReport& cluster) {
  std::string text =
      fmt::format("  Nodes    {} running, covering {} of the {} partitions", cluster.nodes.size(),
                  cluster.partitions - cluster.without_owner, cluster.partitions);
  if (cluster.unread_batches > 0) text += "; link batches in transit: " + show_count(cluster.unread_batches);
  for (const NodeReport& node : cluster.nodes) {
    text += fmt::format("\n           {}: {}, {} fetched", printable(node.name),
                        show_counted(node.partitions, "partition"), show_counted(node.fetched, "URL"));
  }
  return text + '\n';
}

std::string limits_text(const Progress& progress) {
  const Stats& stats = progress.stats;
  std::string text;
  const auto add = [&](std::uint64_t count, const std::string& what) {
    if (count > 0) text += row(text.empty() ? "Limits" : "", what + ": " + show_count(count));
  };
  for (const StatEntry& trap : trap_entries(stats)) add(trap.count, "Skipped links that " + trap.words);
  text += set_aside_lines(progress);
  add(stats.links.verdicts[Verdict::too_deep], "Skipped links that are too deep (--max-depth)");
  add(stats.faults[Fault::too_large], "Truncated responses that were too large (--max-body)");
  add(stats.faults[Fault::too_slow], "Truncated responses that took too long (--timeout)");
  add(stats.faults[Fault::unwanted_type], "Responses not downloaded because of their type (--types)");
  add(stats.faults[Fault::too_many_links], "Pages with too many links to follow them all");
  add(stats.urls.dropped_as_private, "URLs not fetched because their address is private (--allow-private)");
  add(progress.paused_hosts, "Paused hosts (seine steer)");
  return text;
}

std::string seed_problems_text(const Progress& progress) {
  const bool in_cluster = progress.cluster.has_value();
  std::string text;
  const auto& problems = progress.seed_problems;
  for (const SeedProblem& problem : problems) {
    if (problem.is_stray_redirect()) {
      text += stray_redirect_text(problem, in_cluster);
    } else if (problem.status != 0) {
      text += fmt::format("{} returned status {}.\n", problem.url, problem.status);
    } else {
      text += unfetched_seeds_text(problem, problems, in_cluster);
    }
  }
  if (const std::uint64_t named = problems.size(); progress.seed_problem_count > named) {
    const std::uint64_t rest = progress.seed_problem_count - named;
    text +=
        named > 0 ? "... and " + show_count(rest) + " more" : show_counted(rest, "seed") + " had problems";
    text += ". Run `seine export DIR --seeds` to see the result for each seed.\n";
  }
  return text;
}

const char* resume_advice(bool is_demo, bool is_paused) {
  if (is_demo) return "A demo cannot be resumed.";
  return is_paused ? "Run the same command with --resume to continue."
                   : "Run the same command again to resume.";
}

std::string limit_advice(bool is_demo, const Stats& stats) {
  return show_counted(stats.urls.queued, "URL is", "URLs are") + " still queued." +
         (is_demo ? "" : " To continue, run again with a higher limit.");
}

}  // namespace seine
