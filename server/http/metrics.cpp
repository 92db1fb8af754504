#include "server/http/metrics.hpp"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <limits>
#include <map>

#include "frontier/model/fault_policy.hpp"
#include "frontier/stats/wrong_skips.hpp"

namespace seine {
namespace {

// The highest value of each counter so far. A cluster's Redis may lose its last commits, whose pages are then
// counted again. Prometheus would read the dip as a restart from zero, and the whole count as new.
using Peaks = std::map<std::string, double>;

// One scrape. `counter` and `gauge` begin a metric, and `is` gives its value or values.
class Scrape {
 public:
  explicit Scrape(Peaks& peaks) : peaks_(peaks) {}

  // The values that follow get this as their label `crawl`.
  void set_crawl(std::string id) { crawl_ = std::move(id); }

  Scrape& counter(const char* name, const char* help) {
    return begin(name, help, prometheus::MetricType::Counter);
  }
  Scrape& gauge(const char* name, const char* help) {
    return begin(name, help, prometheus::MetricType::Gauge);
  }
  Scrape& is(auto value, std::string_view label = {}, std::string_view label_value = {}) {
    prometheus::MetricFamily& family = families_[current_];
    prometheus::ClientMetric& metric = family.metric.emplace_back();
    if (!crawl_.empty()) metric.label.push_back({"crawl", crawl_});
    if (!label.empty()) metric.label.push_back({std::string(label), std::string(label_value)});
    if (family.type == prometheus::MetricType::Counter && !crawl_.empty()) {
      metric.counter.value = static_cast<double>(value);  // such a crawl may be deleted, and begun again
    } else if (family.type == prometheus::MetricType::Counter) {
      double& peak = peaks_[family.name + ' ' + std::string(label_value)];
      metric.counter.value = peak = std::max(peak, static_cast<double>(value));
    } else {
      metric.gauge.value = static_cast<double>(value);
    }
    return *this;
  }

  // For what begins at zero again when it is made anew, as Prometheus expects of a counter.
  void is_resettable(double value, std::vector<prometheus::ClientMetric::Label> labels) {
    prometheus::ClientMetric& metric = families_[current_].metric.emplace_back();
    metric.label = std::move(labels);
    metric.counter.value = metric.gauge.value = value;
  }

  void histogram(const char* name, const char* help, const ResponseTimes& times) {
    begin(name, help, prometheus::MetricType::Histogram);
    auto& histogram = families_[current_].metric.emplace_back().histogram;
    histogram.sample_sum = std::chrono::duration<double>(times.sum).count();
    for (std::size_t i = 0; i < times.counts.size(); ++i) {
      histogram.sample_count += times.counts[i];
      histogram.bucket.push_back({histogram.sample_count, i < ResponseTimes::bounds_ms.size()
                                                              ? ResponseTimes::bounds_ms[i] / 1000.0
                                                              : std::numeric_limits<double>::infinity()});
    }
  }

  std::string text() const { return prometheus::TextSerializer().Serialize(families_); }

 private:
  Scrape& begin(const char* name, const char* help, prometheus::MetricType type) {
    current_ = std::ranges::find(families_, name, &prometheus::MetricFamily::name) - families_.begin();
    if (current_ == families_.size()) families_.push_back({name, help, type});
    return *this;
  }

  Peaks& peaks_;
  std::vector<prometheus::MetricFamily> families_;
  std::size_t current_ = 0;
  std::string crawl_;
};

void add_links_and_urls(Scrape& scrape, const Progress& progress) {
  const auto& verdicts = progress.counters.links.verdicts;
  scrape.counter("seine_links_offered_total", "Links and seeds that were accepted or skipped.")
      .is(verdicts.total());
  scrape.counter("seine_links_accepted_total", "Links that became queued URLs.")
      .is(verdicts[Verdict::accepted]);
  scrape.counter("seine_links_skipped_total", "Links that were skipped, by reason.");
  for (std::size_t i = 1; i < verdict_names.size(); ++i)
    scrape.is(verdicts.values[i], "reason", verdict_names[i]);

  scrape.gauge("seine_hosts", "Hosts with at least one accepted URL.").is(progress.hosts);
  const UrlStats& urls = progress.counters.urls;
  scrape.gauge("seine_urls_queued", "URLs waiting to be fetched.").is(progress.stats.urls.queued);
  scrape.gauge("seine_urls_in_flight", "URLs that are being fetched.").is(progress.stats.urls.in_flight);
  scrape.counter("seine_urls_fetched_total", "URLs that got an HTTP response.").is(urls.fetched);
  scrape.counter("seine_urls_failed_total", "URLs that got no response, even after retries.").is(urls.failed);
  scrape.counter("seine_urls_dropped_total", "Accepted URLs that are not allowed to be fetched, by reason.")
      .is(urls.dropped_by_robots, "reason", "robots")
      .is(urls.dropped_as_private, "reason", "private_address")
      .is(urls.dropped_as_excluded, "reason", "excluded")
      .is(urls.removed, "reason", "removed");
}

void add_responses(Scrape& scrape, const Stats& stats) {
  scrape.counter("seine_responses_total", "Fetched URLs, by the class of their last status.");
  for (int i = 2; i <= 5; ++i) scrape.is(stats.statuses[i], "class", std::to_string(i) + "xx");
  scrape.is(stats.statuses[0] + stats.statuses[1], "class", "other");
  scrape.counter("seine_errors_total", "URLs that ended with an error, by kind.");
  for (std::size_t i = 0; i < fault_count; ++i) {
    const auto fault = static_cast<Fault>(i);
    if (is_error(fault)) scrape.is(stats.faults[fault], "kind", policy_for(fault).name);
  }
  scrape.counter("seine_revisits_total", "Responses for URLs that had been visited before.")
      .is(stats.revisits.made);
  scrape.counter("seine_changes_total", "Revisits that found a page new, changed or gone.")
      .is(stats.revisits.changed);
  scrape.counter("seine_rendered_pages_total", "Pages that were rendered in a browser, by the reason.");
  for (std::size_t i = 0; i < render_reason_names.size(); ++i) {
    const auto reason = static_cast<RenderReason>(i);
    if (is_rendered(reason)) scrape.is(stats.rendering.pages[reason], "reason", name_of(reason));
  }
  scrape.counter("seine_rendered_links_total", "Links that only rendering has found.")
      .is(stats.rendering.links);
  scrape.counter("seine_downloaded_bytes_total", "Bytes of response bodies, before decompression.")
      .is(stats.bytes);
  scrape.histogram("seine_response_seconds", "Time until the first byte of a response.",
                   stats.response_times);
}

void add_filter(Scrape& scrape, const Progress& progress, std::uint64_t memory_limit) {
  const SeenSetStats& filter = progress.stats.filter;
  std::uint64_t capacity = 0;
  for (const LayerStats& layer : progress.layers) capacity += layer.capacity;
  scrape.gauge("seine_filter_keys", "URLs in the filter.").is(filter.keys);
  scrape
      .gauge("seine_filter_capacity_keys",
             "URLs that the filter can hold before it grows, or with a memory limit, in all.")
      .is(capacity);
  scrape.gauge("seine_filter_frozen_keys", "URLs in the filter's frozen layer.").is(filter.frozen_keys);
  scrape.gauge("seine_filter_layers", "Layers of the filter.").is(filter.layers);
  scrape.gauge("seine_filter_bytes", "Memory used by the filter.").is(filter.bytes);
  scrape.gauge("seine_filter_limit_bytes", "The value of --filter-memory, or 0 for no limit.")
      .is(memory_limit);
  scrape.gauge("seine_filter_at_limit", "1 if the filter has reached its memory limit.")
      .is(filter.at_memory_limit);
  scrape.gauge("seine_filter_fill_ratio", "Share of the live layers' bits that are set.").is(filter.fill);
  scrape.gauge("seine_filter_error_ratio", "Current chance of mistaking a new URL for a duplicate.")
      .is(filter.error_rate);
  scrape.gauge("seine_filter_error_limit_ratio", "The value of --error-rate.").is(filter.error_rate_limit);

  const AuditStats& audit = progress.stats.links.audit;
  const WrongSkips wrong = estimate_wrong_skips(audit);
  scrape.gauge("seine_audit_ratio", "Share of duplicates that are verified on disk.").is(filter.audit_share);
  scrape.counter("seine_audit_caught_total", "False positives caught by verification.").is(audit.caught);
  scrape
      .gauge("seine_wrongly_skipped_urls",
             "New URLs mistaken for duplicates: expected, and estimated by sampling with a 95% interval.")
      .is(audit.expected, "figure", "expected")
      .is(wrong.estimate, "figure", "estimate")
      .is(wrong.low, "figure", "low")
      .is(wrong.high, "figure", "high");
}

void add_named_filters(Scrape& scrape, const resp::StoreReport& store) {
  using Report = resp::FilterReport;
  const auto for_each = [&](auto figure) {
    for (const Report& filter : store.filters) {
      scrape.is_resettable(static_cast<double>(std::invoke(figure, filter)),
                           {{"filter", filter.label()},
                            {"db", std::to_string(filter.record.database)},
                            {"type", filter.type()}});
    }
  };
  scrape.gauge("seine_named_filters", "Filters that are served over the Redis protocol.")
      .is(store.filters.size());
  scrape.gauge("seine_named_filters_bytes", "Memory used by all named filters.").is(store.memory);
  scrape.gauge("seine_named_filters_limit_bytes", "The value of --redis-memory.").is(store.memory_limit);
  if (store.filters.empty()) return;
  scrape.counter("seine_named_filter_accepted_total", "Items added to a named filter.");
  for_each([](const Report& filter) { return filter.record.accepted; });
  scrape.counter("seine_named_filter_skipped_total", "Items that a named filter skipped as duplicates.");
  for_each([](const Report& filter) { return filter.record.skipped; });
  scrape.gauge("seine_named_filter_items", "Items in a named filter.");
  for_each(&Report::items);
  scrape.gauge("seine_named_filter_bytes", "Memory used by a named filter.");
  for_each(&Report::bytes);
  scrape.gauge("seine_named_filter_error_ratio", "Current chance of mistaking a new item for a duplicate.");
  for_each(&Report::error_rate);
}

void add_run(Scrape& scrape, const LiveCrawl& crawl, RunState state, const Progress& progress) {
  scrape.gauge("seine_build_info", "The version of seine, as a label.").is(1, "version", SEINE_VERSION);
  scrape.gauge("seine_state", "1 for the state that the crawl is in.");
  for (const std::string_view name : run_state_names) scrape.is(name == name_of(state), "state", name);
  scrape.gauge("seine_hosts_active", "Hosts that are being crawled.").is(progress.active_hosts);
  scrape.gauge("seine_disk_free_bytes", "Free space on the crawl directory's disk.")
      .is(std::filesystem::space(crawl.folder).available);
  scrape.gauge("seine_disk_reserve_bytes", "The crawl pauses while less than this is free.")
      .is(crawl.disk_reserve);
  if (const auto& cluster = progress.cluster) {
    scrape.gauge("seine_cluster_nodes", "Running nodes.").is(cluster->nodes.size());
    scrape.gauge("seine_cluster_partitions_without_owner", "Partitions that no node owns.")
        .is(cluster->without_owner);
    scrape.gauge("seine_cluster_unread_batches", "Batches of links in transit between nodes.")
        .is(cluster->unread_batches);
  }
}

}  // namespace

Route metrics_route(const LiveCrawl& crawl) {
  struct Memory {
    std::mutex mutex;
    Peaks peaks;
  };
  const auto answer = [&crawl, memory = std::make_shared<Memory>()](const HttpRequest&) {
    const std::scoped_lock lock(memory->mutex);
    const auto [state, progress] = crawl.run_status();
    // What is shown must outlast a crash, or the next run would show less. A cluster's figures are committed.
    if (!progress.cluster) crawl.control.unless_ended([&] { crawl.frontier.sync(); });
    Scrape scrape(memory->peaks);
    add_links_and_urls(scrape, progress);
    add_responses(scrape, progress.counters);
    add_filter(scrape, progress, crawl.filter_memory_limit);
    if (crawl.named_filters) add_named_filters(scrape, crawl.named_filters());
    add_run(scrape, crawl, state, progress);
    for (const auto& other : crawl.other_crawls()) {
      const Progress its = other->crawl.progress();
      scrape.set_crawl(other->id);
      add_links_and_urls(scrape, its);
      add_filter(scrape, its, other->crawl.filter_memory_limit);
    }
    return HttpReply{scrape.text(), "text/plain; version=0.0.4; charset=utf-8"};
  };
  return {"GET", "/metrics", answer};
}

}  // namespace seine
