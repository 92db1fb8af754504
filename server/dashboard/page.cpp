#include "server/dashboard/page.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "base/ascii.hpp"
#include "base/quantities.hpp"
#include "server/dashboard/notice.hpp"
#include "server/http/api.hpp"
#include "server/stats/explanation.hpp"
#include "server/stats/rendering_text.hpp"
#include "server/stats/stats_model.hpp"
#include "server/stats/stats_text.hpp"

namespace seine {
namespace {

namespace json = boost::json;

// page_before_figures and page_after_figures
#include "dashboard_page.inc"

constexpr std::chrono::milliseconds time_for_pages(100);
constexpr std::chrono::milliseconds time_for_a_search(1000);

json::array layers_of(const Progress& progress) {
  json::array layers;
  for (const LayerStats& layer : progress.layers) {
    layers.push_back(json::object{{"keys", layer.keys},
                                  {"capacity", layer.capacity},
                                  {"bytes", layer.bytes},
                                  {"fill", layer.fill},
                                  {"frozen", layer.frozen}});
  }
  return layers;
}

json::array entries_of(const StatEntries& entries) {
  json::array rows;
  for (const StatEntry& entry : entries) {
    rows.push_back(json::object{{"name", entry.name},
                                {"words", entry.words},
                                {"count", entry.count},
                                {"path", entry.path},
                                {"meaning", entry.meaning}});
  }
  return rows;
}

json::object summary_of(const Stats& stats) {
  const FilterAccuracy accuracy = filter_accuracy(stats);
  json::object all;
  all["urls"] = entries_of(url_entries(stats));
  all["skips"] = entries_of(skip_entries(stats));
  all["traps"] = entries_of(trap_entries(stats));
  all["statuses"] = entries_of(status_entries(stats));
  all["errors"] = entries_of(error_entries(stats));
  const std::vector<std::string> rendering = rendering_sentences(stats.rendering);
  all["rendering"] = json::array(rendering.begin(), rendering.end());
  all["accuracy"] = json::object{{"has_losses", accuracy.has_losses},
                                 {"figure", accuracy.figure},
                                 {"headline", accuracy.headline},
                                 {"details", json::array(accuracy.details.begin(), accuracy.details.end())}};
  return all;
}

// A link without a canonical form is kept only in part, and the first release cut long URLs too.
bool can_be_explained(const SkippedLink& skip) {
  constexpr std::size_t shortest_cut = 200;
  return skip.reason != Verdict::invalid && (skip.url.size() <= shortest_cut || !skip.url.ends_with("..."));
}

json::array examples_of(const Progress& progress) {
  json::array examples;
  for (const SkippedLink& skip : progress.skip_examples) {
    examples.push_back(json::object{{"reason", name_of(skip.reason)},
                                    {"url", skip.url},
                                    {"via", skip.via},
                                    {"explainable", can_be_explained(skip)}});
  }
  return examples;
}

// By URL. An example that is missing here is shown as plain text.
json::object explanations_of(const LiveCrawl& crawl, const RunStatus& now) {
  constexpr std::size_t longest = 32 << 10;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(500);
  json::object all;
  try {
    for (const SkippedLink& skip : now.progress.skip_examples) {
      if (std::chrono::steady_clock::now() >= deadline) break;
      if (!can_be_explained(skip)) continue;
      const std::string found = explanation_json(crawl.frontier.reader().explain(skip.url), crawl.hold(now));
      if (found.size() <= longest) all[skip.url] = json::parse(found);
    }
  } catch (const std::runtime_error&) {
    // A store that has failed must not cost the report, which tells of the failure.
  }
  return all;
}

std::string_view why_full(resp::Outcome outlook) {
  if (outlook == resp::Outcome::no_memory) return "it cannot grow within --redis-memory";
  if (outlook == resp::Outcome::too_many_layers) return "it has reached the maximum number of layers";
  return outlook == resp::Outcome::full ? "it was created with a fixed size" : "";
}

// The full ones first, and then the busiest.
json::object named_filters_of(resp::StoreReport store, const std::string& search) {
  constexpr std::size_t most_shown = 200;
  const auto is_full = [](const resp::FilterReport& filter) { return resp::is_refusal(filter.outlook); };
  json::object all;
  all["total"] = store.filters.size();
  all["full"] = std::ranges::count_if(store.filters, is_full);
  std::erase_if(store.filters, [&](const resp::FilterReport& filter) {
    return !search.empty() && ascii::lower(filter.label()).find(search) == std::string::npos;
  });
  std::ranges::stable_sort(store.filters, std::greater(), [&](const resp::FilterReport& filter) {
    return std::pair(is_full(filter), filter.record.accepted + filter.record.skipped);
  });
  json::array listed;
  for (const resp::FilterReport& filter :
       std::span(store.filters).first(std::min(most_shown, store.filters.size()))) {
    json::object& row = listed.emplace_back(json::object()).get_object();
    row["name"] = filter.label();
    row["database"] = filter.record.database;
    row["type"] = filter.type();
    row["accepted"] = filter.record.accepted;
    row["skipped"] = filter.record.skipped;
    row["bytes"] = filter.bytes;
    row["error_rate"] = filter.error_rate;
    row["items"] = filter.items();
    row["capacity"] = filter.capacity;
    row["grows"] = filter.record.expansion > 0;
    row["why_full"] = why_full(filter.outlook);
  }
  all["listed"] = std::move(listed);
  all["matching"] = store.filters.size();
  all["bytes"] = store.memory;
  all["limit"] = store.memory_limit;
  return all;
}

json::object pages_of(const LiveCrawl& crawl, const PageQuery& query) {
  PageList list;
  try {
    list = crawl.list_pages(query);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): as for the explanations
  }
  const auto part_of = [](const PageList::Part& part) {
    json::array rows;
    for (const PageRow& page : part.rows) {
      json::object& row = rows.emplace_back(json::object()).get_object();
      row["url"] = page.url;
      row["status"] = page.status;
      row["error"] = page.error;
      row["type"] = page.type;
      row["bytes"] = page.bytes;
      row["depth"] = page.depth;
      row["title"] = page.title;
      row["via"] = page.via;
      row["rendered"] = page.rendered;
    }
    return json::object{{"rows", std::move(rows)}, {"matching", part.matching}};
  };
  return {{"pages", part_of(list.pages)},
          {"broken", part_of(list.broken)},
          {"searched", list.searched},
          {"whole", list.is_whole}};
}

std::string directory_name(const std::filesystem::path& folder) {
  // With the slash there is exactly one at the end, whether or not the user typed one.
  return printable(
      (std::filesystem::absolute(folder) / "").lexically_normal().parent_path().filename().string());
}

}  // namespace

std::string page_figures(const LiveCrawl& crawl, const History& history, const HostPage* hosts,
                         std::string_view filter_search) {
  const RunStatus now = crawl.run_status();
  const auto& [state, progress] = now;
  const StatusBanner notice = notice_of(crawl, now);
  const ResponseTimes& times = progress.stats.response_times;
  json::object all;
  all["name"] = directory_name(crawl.folder);
  all["time"] = rfc_3339(crawl.frontier.now());
  all["stats"] = stats_object(progress, state);
  all["crawls"] = crawl_ids(crawl);
  all["client_queues"] = crawl.kind == RunKind::client_queues;
  all["ended"] = has_ended(state);
  all["state_label"] = notice.label;
  all["notice"] = notice.text;
  all["summary"] = summary_of(progress.stats);
  all["history"] = history.to_json();
  all["layers"] = layers_of(progress);
  all["filter_memory_limit"] = crawl.filter_memory_limit;
  all["examples"] = examples_of(progress);
  all["response_bounds_ms"] = json::array(ResponseTimes::bounds_ms.begin(), ResponseTimes::bounds_ms.end());
  all["response_counts"] = json::array(times.counts.begin(), times.counts.end());
  all["seed_problems"] = seed_problems_text(progress);
  if (crawl.named_filters)
    all["named_filters"] = named_filters_of(crawl.named_filters(), ascii::lower(filter_search));
  if (hosts != nullptr) {
    all["hosts"] = hosts_object(*hosts, crawl, now);
    all["explanations"] = explanations_of(crawl, now);
    all["page_list"] = pages_of(crawl, {"", time_for_pages});
  }
  return json::serialize(all);
}

std::string page_list(const LiveCrawl& crawl, std::string_view search) {
  return json::serialize(
      pages_of(crawl, {ascii::lower(search), search.empty() ? time_for_pages : time_for_a_search}));
}

std::string page_with(std::string_view figures) {
  std::string page(page_before_figures);
  // In JSON a "<" can stand only inside a string. Escaped, it can neither end the script nor open a comment.
  for (const char& c : figures) page += c == '<' ? "\\u003c" : std::string_view(&c, 1);
  return page += page_after_figures;
}

std::string live_page() { return page_with("null"); }

}  // namespace seine
