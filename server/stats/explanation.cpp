#include "server/stats/explanation.hpp"

#include <spdlog/fmt/fmt.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "base/quantities.hpp"
#include "crawler/robots/robots.hpp"
#include "frontier/model/fault_policy.hpp"
#include "frontier/model/last_good.hpp"
#include "frontier/stats/rendering_json.hpp"
#include "server/stats/rendering_text.hpp"
#include "server/stats/stats_model.hpp"

namespace seine {
namespace {

namespace json = boost::json;
using Finding = Explanation::Finding;

std::string state_of(const Explanation& found) {
  switch (found.finding) {
    case Finding::accepted:
      return std::string(name_of(found.record.state));
    case Finding::kept_out:
      return "skipped";
    case Finding::false_positive:
      return "false_positive";
    default:
      return "never_linked";
  }
}

RobotsVerdict robots_verdict(const Explanation& found) {
  if (found.robots_rules.empty()) return {.allowed = true};
  return check_robots(found.robots_rules, UrlView(found.url).target());
}

std::string fetch_text(Time time, int status, const std::string& type, std::uint64_t bytes) {
  return fmt::format("Fetched at {}: status {}{}, {}", rfc_3339(time), status,
                     type.empty() ? "" : ", " + type, show_bytes(bytes));
}

// For a URL that robots.txt has not been applied to.
std::string robots_line(const Explanation& found) {
  const RobotsVerdict robots = robots_verdict(found);
  return robots.allowed ? "" : "\nIt will not be fetched, because robots.txt says \"" + robots.rule + "\".";
}

bool is_held_by_budget(const Explanation& found, Hold hold) {
  return found.wait && (found.wait == HostWait::budget || hold_on(*found.wait, hold) == Hold::budget);
}

std::string queued_text(const Explanation& found, Hold hold) {
  if (found.place == Explanation::Place::in_flight) return "Being fetched right now.";
  std::string text = found.record.url.empty()
                         ? "Queued: it has not been fetched yet."
                         : "Queued again. It was last tried at " + rfc_3339(found.record.time) + '.';
  if (found.place == Explanation::Place::taken)
    return text + "\nIt is next in line for its host, so a running crawl may be fetching it now.";
  if (!found.wait) return text;
  if (is_held_by_budget(found, hold)) {
    return text +
           (found.wait == HostWait::budget ? "\nIts host has reached --max-host-pages or --max-domain-pages."
                                           : "\nThe crawl has reached --max-pages or --max-bytes.") +
           " To fetch it, run again with a higher limit.";
  }
  if (found.wait == HostWait::fetching) return text + "\nIts host is busy with another request.";
  return fmt::format("{}\nStatus of its host: {}.", text, wait_text(*found.wait, hold));
}

std::string failure_text(const UrlRecord& record) {
  const std::string when = "Failed at " + rfc_3339(record.time);
  if (record.given_up_until == Time())
    return fmt::format("{}: no response ({}).", when, words_for(record.fault));
  return fmt::format(
      "{} without a request: its host kept failing ({}), so seine stopped trying it until {}.\n"
      "To retry it now, add it on the dashboard or run `seine forget`.",
      when, words_for(record.fault), rfc_3339(record.given_up_until));
}

std::string dropped_text(const Explanation& found) {
  const Fault fault = found.record.fault;
  if (fault == Fault::private_address)
    return "its host has a private address. To allow that, use --allow-private.";
  if (fault == Fault::excluded) return "it was excluded or blocklisted while it was queued.";
  if (fault == Fault::removed) return "its host's queue was dropped. To queue it again, use `seine forget`.";
  if (fault == Fault::robots_unavailable) return "its host's robots.txt was unavailable.";
  const std::string rule = robots_verdict(found).rule;
  return rule.empty() ? "robots.txt disallows it." : "robots.txt says \"" + rule + "\".";
}

std::string accepted_text(const Explanation& found, Hold hold) {
  const UrlRecord& record = found.record;
  if (record.state == UrlState::queued) return queued_text(found, hold) + robots_line(found);
  if (record.state == UrlState::dropped) return "Not fetched: " + dropped_text(found);
  if (const GoodCopy& good = record.last_good; good.status != 0) {
    return fetch_text(good.time, good.status, good.type, good.bytes) + ".\n" + later_visit_text(record) +
           (good.archive.stored ? " `seine cat` prints the earlier copy." : "");
  }
  if (record.state == UrlState::failed) return failure_text(record);
  return fetch_text(record.time, record.status, record.type, record.bytes) +
         (record.fault == Fault::none ? "." : fmt::format(" ({}).", words_for(record.fault)));
}

std::string redirect_text(const UrlRecord& record) {
  if (record.leads_to.empty() || record.status >= 400) return {};
  return (record.status / 100 == 3 ? "\nIt redirects to " : "\nIt refreshes to ") + record.leads_to;
}

std::string rendering_text(const UrlRecord& record) {
  std::string text;
  if (record.state != UrlState::fetched) return text;
  for (const std::string& sentence : rendering_sentences(record.rendering)) text += '\n' + sentence;
  return text;
}

std::string history_text(const UrlRecord& record) {
  const PageHistory& history = record.history;
  std::string text =
      history.changed == Time() ? "" : "\nThe last change was found at " + rfc_3339(history.changed) + '.';
  if (history.due != Time() && record.state != UrlState::queued)
    text += "\nIn a continuous crawl, its next visit is due at " + rfc_3339(history.due) + '.';
  return text;
}

std::string client_url_text(const Explanation& found) {
  const UrlRecord& record = found.record;
  if (found.finding != Finding::accepted)
    return "Unknown: no client has put exactly this URL, or it was deleted.";
  const std::string queue = "\nIt is in the queue " + printable(record.metadata.queue) +
                            ", and was first put at " + rfc_3339(record.created) + '.';
  if (record.state == UrlState::fetched) return "Completed at " + rfc_3339(record.time) + '.' + queue;
  if (found.place == Explanation::Place::in_flight) return "Being fetched: a client has taken it." + queue;
  return "Queued: it can be fetched from " + rfc_3339(record.metadata.due) + '.' + queue;
}

std::string refusal_text(const Refusal& refusal) {
  switch (refusal.reason) {
    case Verdict::out_of_scope:
      return "it is out of scope (" + rule_text(refusal) + ')';
    case Verdict::too_deep:
      if (refusal.link_kind == static_cast<std::uint8_t>(LinkKind::sitemap))
        return "it is a sitemap that no link reaches within " + rule_text(refusal) +
               ". To read it, add it as a seed";
      return "it is more links away from a seed than " + rule_text(refusal) + " allows";
    case Verdict::excluded:
      return (refusal.unmatched_includes.empty() ? "it is excluded by " : "it does not match ") +
             rule_text(refusal);
    case Verdict::blocklisted:
      return "it matches the blocklist entry " + rule_text(refusal);
    case Verdict::trap:
      return fmt::format(
          "it looks like a crawler trap. seine skips links that {}{}", words_for(refusal.trap),
          refusal.trap == Trap::fruitless ? ". To fetch it, add it as a seed or raise that limit" : "");
    case Verdict::nofollow:
      return "the page that links to it is marked nofollow";
    default:
      return "it is malformed, or its scheme is neither http nor https";
  }
}

// Links that are out of scope or excluded leave no record, so nothing tells whether there was one.
std::string kept_out_text(const Explanation& found) {
  const std::string why = printable(refusal_text(found.refusal)) + '.';
  if (found.was_met) return "Skipped: " + why;
  if (found.refusal.reason == Verdict::invalid) return "Not a valid URL: " + why;
  return "Any link to it would be skipped: " + why;
}

std::string finding_text(const Explanation& found, Hold hold) {
  if (found.finding == Finding::accepted)
    return accepted_text(found, hold) + redirect_text(found.record) + rendering_text(found.record) +
           history_text(found.record);
  if (found.finding == Finding::false_positive) {
    return (found.was_met
                ? "Wrongly skipped: a page links to it, but the filter mistook it for a duplicate.\n"
                : "Wrongly skipped, if any page links to it: the filter mistakes this URL for a "
                  "duplicate.\n") +
           std::string("To fetch it, add it as a seed and use --audit 1.") + robots_line(found);
  }
  if (found.finding == Finding::kept_out) {
    // What a limit has cut off is offered again when the limit is raised.
    const bool may_be_stale =
        found.rules_have_changed && found.was_met && found.refusal.reason == Verdict::blocklisted;
    return kept_out_text(found) +
           (may_be_stale ? "\nThe rules have changed since then. If it is allowed now, add it as a seed."
                         : "");
  }
  std::string text = "Never linked: none of the pages fetched so far links to it." + robots_line(found) +
                     "\n`seine crawl` collects links to images, scripts and style sheets only with --assets.";
  if (found.rules_have_changed)
    text += "\nThe rules have changed, so earlier rules may have skipped it. To fetch it, add it as a seed.";
  if (found.may_be_lost)
    text +=
        "\nIt could also be one of the few URLs that the filter wrongly skipped. `seine stats` estimates "
        "their number.";
  return text;
}

// The answer in a few words.
std::string explanation_label(const Explanation& found, Hold hold) {
  if (found.finding == Finding::kept_out) {
    if (found.refusal.reason == Verdict::invalid) return "not a valid URL";
    if (found.refusal.reason == Verdict::trap) return "in a crawler trap";
    return found.refusal.reason == Verdict::nofollow ? "on a nofollow page"
                                                     : std::string(words_for(found.refusal.reason));
  }
  if (!robots_verdict(found).allowed) return "disallowed by robots.txt";
  if (found.finding == Finding::false_positive) return "wrongly skipped, if linked";
  if (found.finding == Finding::never_linked) return found.in_client_queues ? "unknown" : "never linked";
  if (found.record.state != UrlState::queued) return std::string(name_of(found.record.state));
  if (found.place == Explanation::Place::in_flight) return "being fetched";
  return is_held_by_budget(found, hold) ? "held back by a limit" : "queued";
}

}  // namespace

std::string rule_text(const Refusal& refusal) {
  if (refusal.reason == Verdict::out_of_scope) return "--scope " + refusal.rule;
  // Format 3 stores the flag's name before the depth.
  if (refusal.reason == Verdict::too_deep)
    return "--max-depth " + refusal.rule.substr(refusal.rule.rfind(' ') + 1);
  if (refusal.reason != Verdict::excluded) return refusal.rule;
  std::string flags;
  for (const std::string& pattern : refusal.unmatched_includes) flags += " --include " + pattern;
  return flags.empty() ? "--exclude " + refusal.rule : flags.substr(1);
}

std::string later_visit_text(const UrlRecord& record) {
  const std::string visit = "A later visit, at " + rfc_3339(record.time) + ", ";
  const std::string status = "status " + std::to_string(record.status);
  const std::string fault(words_for(record.fault));
  if (is_gone(record))
    return visit + "returned " + status +
           (record.status / 100 == 3 ? ": the page has moved." : ": the page is gone.");
  if (record.status / 100 != 2 || record.fault == Fault::none) return visit + "failed with " + status + '.';
  return visit + (is_error(record.fault) ? "failed (" : "was skipped (") + fault + ").";
}

std::string explanation_text(const Explanation& found, Hold hold) {
  if (found.in_client_queues) return printable(found.url) + '\n' + client_url_text(found) + '\n';
  std::string text = (found.url.empty() ? "" : found.url + '\n') + finding_text(found, hold) + '\n';
  if (found.path.empty() && found.path_is_whole) {
    return found.finding == Finding::accepted ? text + "It is a seed.\n" : text;
  }
  text += found.path_is_whole ? "Path from the seed:\n" : "Last steps of the path from the seed:\n  ...\n";
  for (const std::string& page : found.path) text += "  " + page + '\n';
  return text + "  " + found.url + '\n';
}

std::string explanation_json(const Explanation& found, Hold hold) {
  json::object all{{"url", nullptr}, {"state", state_of(found)}};
  if (!found.url.empty()) all["url"] = printable(found.url);
  if (const UrlRecord& record = found.record; found.finding == Finding::accepted) {
    all["depth"] = record.depth;
    if (record.state != UrlState::queued) all["time"] = rfc_3339(record.time);
    if (const Time due = found.in_client_queues ? record.metadata.due : record.history.due; due != Time())
      all["due"] = rfc_3339(due);
    if (record.history.changed != Time()) all["changed"] = rfc_3339(record.history.changed);
    if (found.in_client_queues) all["queue"] = record.metadata.queue;
    if (record.state == UrlState::fetched && !found.in_client_queues) {
      all["status"] = record.status;
      all["type"] = record.type;
      all["bytes"] = record.bytes;
      if (!redirect_text(record).empty()) all["location"] = record.leads_to;
      if (record.rendering.reason != RenderReason::none) all["rendering"] = rendering_json(record.rendering);
    }
    if (record.fault != Fault::none) all["error"] = policy_for(record.fault).name;
    if (const GoodCopy& good = record.last_good; good.status != 0) {
      all["last_good"] = {
          {"time", rfc_3339(good.time)}, {"status", good.status}, {"type", good.type}, {"bytes", good.bytes}};
    }
    if (found.place == Explanation::Place::in_flight) all["in_flight"] = true;
    if (record.given_up_until != Time()) all["given_up_until"] = rfc_3339(record.given_up_until);
  } else if (const Refusal& refusal = found.refusal; found.finding == Finding::kept_out) {
    all["reason"] = name_of(refusal.reason);
    all["met"] = found.was_met;
    if (refusal.reason == Verdict::trap) all["trap"] = name_of(refusal.trap);
    if (!rule_text(refusal).empty()) all["rule"] = rule_text(refusal);
  }
  if (const RobotsVerdict robots = robots_verdict(found);
      found.record.fault == Fault::robots || !robots.allowed)
    all["rule"] = robots.rule;
  all["path"] = json::array(found.path.begin(), found.path.end());
  all["path_is_whole"] = found.path_is_whole;
  all["label"] = explanation_label(found, hold);
  all["text"] = explanation_text(found, hold);
  return json::serialize(all);
}

}  // namespace seine
