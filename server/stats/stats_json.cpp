#include "server/stats/stats_json.hpp"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "frontier/model/fault_policy.hpp"
#include "frontier/stats/wrong_skips.hpp"

namespace seine {

namespace json = boost::json;

std::string stats_json(const Stats& stats) { return json::serialize(stats_object(stats)); }

std::string progress_json(const Progress& progress) { return json::serialize(progress_object(progress)); }

json::object progress_object(const Progress& progress) {
  json::object all = stats_object(progress.stats);
  json::array& set_aside = all["set_aside"].emplace_array();
  for (const SetAside& family : progress.set_aside)
    set_aside.push_back(json::object{{"first_url", family.first_url}, {"links", family.links}});
  if (const auto& cluster = progress.cluster) {
    json::array nodes;
    for (const NodeReport& node : cluster->nodes)
      nodes.push_back(
          json::object{{"name", node.name}, {"partitions", node.partitions}, {"fetched", node.fetched}});
    all["cluster"] = json::object{{"partitions", cluster->partitions},
                                  {"partitions_without_owner", cluster->without_owner},
                                  {"unread_batches", cluster->unread_batches},
                                  {"nodes", std::move(nodes)}};
  }
  return all;
}

json::object stats_object(const Stats& stats) {
  json::object skipped;
  for (std::size_t i = 1; i < verdict_names.size(); ++i)
    skipped[verdict_names[i]] = stats.links.verdicts.values[i];
  json::object traps;
  for (std::size_t i = 0; i < trap_names.size(); ++i) traps[trap_names[i]] = stats.links.traps.values[i];
  json::object errors;
  for (std::size_t i = 1; i < fault_count; ++i) {
    if (stats.faults.values[i] > 0) errors[policy_for(static_cast<Fault>(i)).name] = stats.faults.values[i];
  }
  json::object statuses;
  for (int i = 2; i <= 5; ++i) statuses[std::to_string(i) + "xx"] = stats.statuses[i];
  statuses["other"] = stats.statuses[0] + stats.statuses[1];

  const RenderStats& rendering = stats.rendering;
  json::object reasons;
  for (std::size_t i = 1; i < render_reason_names.size(); ++i)
    reasons[render_reason_names[i]] = rendering.pages.values[i];

  const UrlStats& urls = stats.urls;
  const SeenSetStats& filter = stats.filter;
  const AuditStats& audit = stats.links.audit;
  const WrongSkips wrong = estimate_wrong_skips(audit);
  json::object all;
  all["links"] = json::object{{"offered", stats.links.verdicts.total()},
                              {"accepted", stats.links.verdicts[Verdict::accepted]},
                              {"skipped", skipped},
                              {"traps", traps}};
  all["urls"] = json::object{{"queued", urls.queued},
                             {"in_flight", urls.in_flight},
                             {"fetched", urls.fetched},
                             {"failed", urls.failed},
                             {"dropped", json::object{{"robots", urls.dropped_by_robots},
                                                      {"private_address", urls.dropped_as_private},
                                                      {"excluded", urls.dropped_as_excluded},
                                                      {"removed", urls.removed}}}};
  all["statuses"] = statuses;
  all["errors"] = errors;
  all["bytes"] = stats.bytes;
  all["revisits"] = json::object{{"made", stats.revisits.made}, {"changed", stats.revisits.changed}};
  all["rendering"] = json::object{{"rendered", rendering.rendered()},
                                  {"reasons", reasons},
                                  {"links", rendering.links},
                                  {"requests", rendering.requests},
                                  {"refused", rendering.refused},
                                  {"scroll_limits", rendering.scroll_limits},
                                  {"stayed_empty", rendering.stayed_empty}};
  all["filter"] = json::object{{"keys", filter.keys},
                               {"layers", filter.layers},
                               {"bytes", filter.bytes},
                               {"fill", filter.fill},
                               {"error_rate", filter.error_rate},
                               {"error_rate_limit", filter.error_rate_limit},
                               {"at_memory_limit", filter.at_memory_limit},
                               {"bits_per_key", filter.bits_per_key()},
                               {"frozen_keys", filter.frozen_keys},
                               {"frozen_bytes", filter.frozen_bytes},
                               {"live_layers", filter.live_layers}};
  all["wrongly_skipped"] = json::object{{"expected", audit.expected}, {"audit_share", filter.audit_share},
                                        {"caught", audit.caught},     {"estimate", wrong.estimate},
                                        {"low", wrong.low},           {"high", wrong.high}};
  return all;
}

}  // namespace seine
