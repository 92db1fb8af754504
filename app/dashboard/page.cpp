#include "app/dashboard/page.hpp"

#include <boost/json/serialize.hpp>

#include "app/books/books_text.hpp"
#include "app/http/api.hpp"
#include "app/quantities.hpp"

namespace seine {
namespace {

namespace json = boost::json;

// page_before_figures and page_after_figures
#include "dashboard_page.inc"

json::array layers_of(const Progress& progress) {
  json::array layers;
  for (const LayerStats& layer : progress.layers) {
    json::object& row = layers.emplace_back(json::object()).get_object();
    row["keys"] = layer.keys;
    row["capacity"] = layer.capacity;
    row["bytes"] = layer.bytes;
    row["fill"] = layer.fill;
  }
  return layers;
}

json::array examples_of(const Progress& progress) {
  json::array examples;
  for (const SkippedLink& skip : progress.skip_examples) {
    json::object& row = examples.emplace_back(json::object()).get_object();
    row["reason"] = name_of(skip.reason);
    row["url"] = skip.url;
    row["via"] = skip.via;
  }
  return examples;
}

json::object named_filters_of(resp::StoreReport store) {
  constexpr std::size_t most_shown = 200;
  std::ranges::stable_sort(store.filters, std::greater(), [](const resp::FilterReport& filter) {
    return filter.record.accepted + filter.record.skipped;
  });
  json::array busiest;
  for (const resp::FilterReport& filter :
       std::span(store.filters).first(std::min(most_shown, store.filters.size()))) {
    json::object& row = busiest.emplace_back(json::object()).get_object();
    row["name"] = filter.label();
    row["database"] = filter.record.database;
    row["type"] = filter.type();
    row["accepted"] = filter.record.accepted;
    row["skipped"] = filter.record.skipped;
    row["bytes"] = filter.bytes;
    row["error_rate"] = filter.error_rate;
  }
  json::object all;
  all["busiest"] = std::move(busiest);
  all["total"] = store.filters.size();
  all["bytes"] = store.memory;
  all["limit"] = store.memory_limit;
  return all;
}

std::string name_of_folder(const std::filesystem::path& folder) {
  // With the slash there is exactly one at the end, whether or not the user typed one.
  return printable(
      (std::filesystem::absolute(folder) / "").lexically_normal().parent_path().filename().string());
}

}  // namespace

std::string page_figures(const LiveCrawl& crawl, const History& history, const HostPage* hosts) {
  const auto [state, progress] = crawl.moment();
  const ResponseTimes& times = progress.books.response_times;
  json::object all;
  all["name"] = name_of_folder(crawl.folder);
  all["time"] = rfc_3339(crawl.frontier.now());
  all["stats"] = stats_object(progress, state);
  all["history"] = history.to_json();
  all["layers"] = layers_of(progress);
  all["filter_memory_limit"] = crawl.filter_memory_limit;
  all["examples"] = examples_of(progress);
  all["response_bounds_ms"] = json::array(ResponseTimes::bounds_ms.begin(), ResponseTimes::bounds_ms.end());
  all["response_counts"] = json::array(times.counts.begin(), times.counts.end());
  all["seed_problems"] = seed_problems_text(progress);
  if (crawl.named_filters) all["named_filters"] = named_filters_of(crawl.named_filters());
  if (hosts != nullptr) all["hosts"] = hosts_object(*hosts, progress.hosts, crawl.frontier.now());
  return json::serialize(all);
}

std::string page_with(std::string_view figures) {
  std::string page(page_before_figures);
  // In JSON a "<" can stand only inside a string. Escaped, it can neither end the script nor open a comment.
  for (const char& c : figures) page += c == '<' ? "\\u003c" : std::string_view(&c, 1);
  return page += page_after_figures;
}

std::string live_page() { return page_with("null"); }

}  // namespace seine
