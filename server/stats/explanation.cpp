#include "server/stats/explanation.hpp"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "base/quantities.hpp"
#include "crawler/robots/robots.hpp"
#include "frontier/model/fault_policy.hpp"
#include "frontier/model/last_good.hpp"
#include "server/stats/stats_model.hpp"
#include "server/stats/stats_text.hpp"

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

std::string robots_rule(const Explanation& found) {
  return check_robots(found.robots_rules, UrlView(found.url).target()).rule;
}

std::string fetch_text(Time time, int status, const std::string& type, std::uint64_t bytes) {
  return "Fetched at " + rfc_3339(time) + ": status " + std::to_string(status) +
         (type.empty() ? "" : ", " + type) + ", " + show_bytes(bytes);
}

bool robots_forbid(const Explanation& found) {
  return !found.robots_rules.empty() &&
         !check_robots(found.robots_rules, UrlView(found.url).target()).allowed;
}

// For a URL that robots.txt has not been applied to.
std::string robots_line(const Explanation& found) {
  if (!robots_forbid(found)) return "";
  return "\nrobots.txt forbids it, by \"" + robots_rule(found) + "\", so it will not be fetched.";
}

bool is_held_by_budget(const Explanation& found, Hold hold) {
  return found.wait && (found.wait == HostWait::budget || hold_on(*found.wait, hold) == Hold::budget);
}

std::string queued_text(const Explanation& found, Hold hold) {
  if (found.place == Explanation::Place::in_flight) return "Being fetched right now.";
  std::string text = found.record.url.empty()
                         ? "Queued: it has not been fetched yet."
                         : "Queued again; it was last tried at " + rfc_3339(found.record.time) + '.';
  if (found.place == Explanation::Place::taken)
    return text + "\nIt is its host's next URL, so a run that is under way may be fetching it now.";
  if (!found.wait) return text;
  if (found.wait == HostWait::budget) {
    return text +
           "\nIt is held by a budget: its host has reached --max-host-pages or --max-domain-pages. "
           "A run with a larger one fetches it.";
  }
  if (is_held_by_budget(found, hold)) {
    return text +
           "\nIt is held by a budget: the crawl has reached --max-pages or --max-bytes. "
           "A run with a larger one fetches it.";
  }
  if (found.wait == HostWait::fetching) return text + "\nIts host is busy with another request.";
  return text + "\nIts host: " + std::string(wait_text(*found.wait, hold)) + '.';
}

std::string failure_text(const UrlRecord& record) {
  const std::string fault(policy_for(record.fault).name);
  const std::string when = "Failed at " + rfc_3339(record.time);
  if (record.given_up_until == Time()) return when + ": no answer came (" + fault + ").";
  return when + " with no request: its host had kept failing (" + fault + "), and was given up until " +
         rfc_3339(record.given_up_until) +
         ".\nTo try it now, add it on the dashboard, or use `seine forget`.";
}

std::string fate_text(const Explanation& found, Hold hold) {
  const UrlRecord& record = found.record;
  const std::string fault(policy_for(record.fault).name);
  if (record.state == UrlState::queued) return queued_text(found, hold) + robots_line(found);
  if (const GoodCopy& good = record.last_good; good.status != 0 && record.state != UrlState::dropped) {
    return fetch_text(good.time, good.status, good.type, good.bytes) + ".\n" + later_visit_text(record) +
           (good.archive.stored ? " `seine cat` prints the earlier copy." : "");
  }
  if (record.state == UrlState::failed) return failure_text(record);
  if (record.state == UrlState::fetched) {
    return fetch_text(record.time, record.status, record.type, record.bytes) +
           (record.fault == Fault::none ? "." : " (" + fault + ").");
  }
  if (record.fault == Fault::private_address) {
    return "Dropped: its host has a private address. --allow-private lifts the guard.";
  }
  if (record.fault == Fault::excluded)
    return "Dropped: --exclude or a blocklist came to name it while it was queued.";
  if (record.fault == Fault::robots_unavailable) return "Dropped: its host's robots.txt kept failing.";
  const std::string rule = robots_rule(found);
  return "Dropped: robots.txt forbids it" + (rule.empty() ? "." : ", by \"" + rule + "\".");
}

std::string redirect_text(const UrlRecord& record) {
  if (record.leads_to.empty() || record.status >= 400) return {};
  return (record.status / 100 == 3 ? "\nIt redirects to " : "\nIt refreshes to ") + record.leads_to;
}

std::string refusal_text(const Refusal& refusal) {
  switch (refusal.reason) {
    case Verdict::out_of_scope:
      return "it is out of scope: no seed covers it under " + refusal.rule;
    case Verdict::too_deep:
      if (refusal.link_kind == static_cast<std::uint8_t>(LinkKind::sitemap))
        return "it is a sitemap that no way of links reaches within " + refusal.rule +
               ". To read it, give it as a seed";
      return "it is too deep: more links from a seed than " + refusal.rule + " allows";
    case Verdict::excluded:
      return (refusal.rule.starts_with("--exclude") ? "it is excluded by "
                                                    : "it is excluded: it does not match ") +
             refusal.rule;
    case Verdict::blocklisted:
      return "it is blocklisted, by the entry " + refusal.rule;
    case Verdict::trap:
      if (refusal.trap == Trap::fruitless) {
        return "it was set aside as a trap. Links like it had kept leading to pages with no new text and no "
               "new kind of link. "
               "To fetch it, give it as a seed, or raise --max-fruitless";
      }
      return "it was taken for a trap, as are links that " + std::string(trap_text(refusal.trap));
    case Verdict::nofollow:
      return "the page that links it says nofollow";
    default:
      return "it is malformed, or neither http nor https";
  }
}

// Links that are out of scope or excluded leave no record, so nothing tells whether there was one.
std::string kept_out_text(const Explanation& found) {
  const std::string why = printable(refusal_text(found.refusal)) + '.';
  if (found.was_met) return "Skipped: " + why;
  if (found.refusal.reason == Verdict::invalid) return "Not a web address: " + why;
  return "Any link to it would be skipped: " + why;
}

std::string finding_text(const Explanation& found, Hold hold) {
  switch (found.finding) {
    case Finding::accepted:
      return fate_text(found, hold) + redirect_text(found.record) +
             "\nIt was accepted once, so any further link to it is a true repeat.";
    case Finding::kept_out:
      // What a limit has cut off is offered again when the limit is raised.
      return kept_out_text(found) +
             (found.rules_have_changed && found.was_met && found.refusal.reason == Verdict::blocklisted
                  ? "\nThe rules have changed, so that may no longer hold. To fetch it, give it as a seed."
                  : "");
    case Finding::false_positive:
      return "Wrongly skipped, if a page links it: it was never accepted, and yet the filter takes it for "
             "seen.\n"
             "To fetch it, give it as a seed with --audit 1." +
             robots_line(found);
    default:
      return "Never linked: no page that was read so far links it." + robots_line(found) +
             "\nImages, scripts and style sheets count only on pages that were read with --assets." +
             (found.rules_have_changed ? "\nThe rules or the scope have changed, so a link that they kept "
                                         "out before looks the same. To fetch it, give it as a seed."
                                       : "") +
             (found.filter_was_rebuilt
                  ? "\nThe filter has been rebuilt, so a URL that was wrongly skipped before looks the same."
                  : "");
  }
}

}  // namespace

std::string later_visit_text(const UrlRecord& record) {
  const std::string visit = "A later visit, at " + rfc_3339(record.time) + ", ";
  const std::string status = "status " + std::to_string(record.status);
  const std::string fault(policy_for(record.fault).name);
  if (is_gone(record))
    return visit + "got " + status +
           (record.status / 100 == 3 ? ": the page has moved." : ": the page is gone.");
  if (record.status / 100 != 2 || record.fault == Fault::none) return visit + "failed with " + status + '.';
  return visit + (is_error(record.fault) ? "failed (" : "was not made (") + fault + ").";
}

std::string explanation_label(const Explanation& found, Hold hold) {
  if (found.finding == Finding::kept_out) {
    if (found.refusal.reason == Verdict::invalid) return "not a web address";
    if (found.refusal.reason == Verdict::trap) return "taken for a trap";
    return found.refusal.reason == Verdict::nofollow ? "on a nofollow page"
                                                     : std::string(words_for(found.refusal.reason));
  }
  if (robots_forbid(found)) return "forbidden by robots.txt";
  if (found.finding == Finding::false_positive) return "wrongly skipped, if linked";
  if (found.finding == Finding::never_linked) return "never linked";
  if (found.record.state != UrlState::queued) return std::string(name_of(found.record.state));
  if (found.place == Explanation::Place::in_flight) return "being fetched";
  return is_held_by_budget(found, hold) ? "held by a budget" : "queued";
}

std::string explanation_text(const Explanation& found, Hold hold) {
  std::string text = (found.url.empty() ? "" : found.url + '\n') + finding_text(found, hold) + '\n';
  if (found.path.empty() && found.path_is_whole) {
    return found.finding == Finding::accepted ? text + "It is a seed.\n" : text;
  }
  text += found.path_is_whole ? "The way from a seed:\n" : "The end of the way from a seed:\n  ...\n";
  for (const std::string& page : found.path) text += "  " + page + '\n';
  return text + "  " + found.url + '\n';
}

std::string explanation_json(const Explanation& found, Hold hold) {
  json::object all{{"url", nullptr}, {"state", state_of(found)}};
  if (!found.url.empty()) all["url"] = found.url;
  if (const UrlRecord& record = found.record; found.finding == Finding::accepted) {
    all["depth"] = record.depth;
    if (record.state != UrlState::queued) all["time"] = rfc_3339(record.time);
    if (record.state == UrlState::fetched) {
      all["status"] = record.status;
      all["type"] = record.type;
      all["bytes"] = record.bytes;
      if (!redirect_text(record).empty()) all["location"] = record.leads_to;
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
    if (!refusal.rule.empty()) all["rule"] = refusal.rule;
  }
  if (found.record.fault == Fault::robots || robots_forbid(found)) all["rule"] = robots_rule(found);
  all["path"] = json::array(found.path.begin(), found.path.end());
  all["path_is_whole"] = found.path_is_whole;
  all["label"] = explanation_label(found, hold);
  all["text"] = explanation_text(found, hold);
  return json::serialize(all);
}

}  // namespace seine
