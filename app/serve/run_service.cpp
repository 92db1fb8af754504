#include "app/serve/run_service.hpp"

#include <thread>

#include "app/crawl/open_crawl.hpp"
#include "app/settings/saved_settings.hpp"
#include "base/quantities.hpp"
#include "server/dashboard/dashboard.hpp"
#include "server/http/lease_routes.hpp"
#include "server/resp/server.hpp"
#include "server/stats/stats_json.hpp"
#include "server/stats/stats_text.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

constexpr auto watch_interval = 100ms;

// A fleet keeps its connections open, sends whole pages' links, and shares a sync only while it waits.
HttpLimits limits_for_workers() {
  return {.body_bytes = 16 << 20, .workers = 16, .connections = connections_that_fit(1024)};
}

class Service {
 public:
  Service(CrawlSettings settings, Console& console) : settings_(std::move(settings)), console_(console) {
    set_for_outside_clients(settings_.frontier);
  }

  void run() {
    stop_at_once_on_signal(settings_.log_format == LogFormat::text);
    // First, so that a port that is taken leaves no directory behind.
    take_ports();
    open_folder();
    stop_gently_on_signal();
    start_serving();
    while (!stop_requested()) {
      watch();
      std::this_thread::sleep_for(watch_interval);
    }
    stop_serving();
  }

 private:
  void take_ports() {
    const CrawlSettings& crawl = settings_;
    if (crawl.listen) http_ = std::make_unique<HttpServer>(*crawl.listen, crawl.token, limits_for_workers());
    if (settings_.redis.listen) redis_.emplace(*settings_.redis.listen);
  }

  void open_folder() {
    CrawlSettings& crawl = settings_;
    if (NodeFile::read({crawl.dir}))
      throw UsageError(printable(crawl.dir) +
                       " belongs to a cluster node, which serve cannot use. Specify another --dir");
    saved_.emplace(CrawlFolder{crawl.dir}, crawl);
    crawl_.emplace(CrawlFolder{crawl.dir}, crawl, console_);
    saved_->save(console_);
    control_.persist_pauses(saved_->paused(), [this](bool paused) { saved_->keep_pause(paused); });
    leases_.emplace(crawl_->frontier());
  }

  void serve_filters(resp::Server& server) {
    FilterServerSettings redis = settings_.redis;
    redis.limits.connections = connections_that_fit(redis.limits.connections);
    redis.store.disk_reserve = crawl_->disk().reserve();
    server.serve({crawl_->folder().path / "filters", settings_.token, redis.limits, redis.store,
                  [this](const std::string& why) { console_.warn(why); }});
    console_.info("The filters are at redis://" + server.address().authority());
  }

  void start_serving() {
    if (redis_) serve_filters(*redis_);
    watch();
    const std::string address = http_ ? http_->address().authority() : "";
    LiveCrawl live = crawl_->live(control_, settings_, RunKind::service);
    if (redis_) live.named_filters = [this] { return redis_->report(); };
    live.more_routes = lease_routes(*leases_, control_);
    dashboard_.emplace(std::move(live), std::move(http_),
                       [this](const std::string& why) { console_.warn(why); });
    const UrlStats urls = crawl_->stats().urls;
    console_.info("Serving from the directory " + settings_.dir + ": " + show_count(urls.fetched) +
                  " fetched, " + show_count(urls.queued) + " queued");
    if (!address.empty()) console_.info("The dashboard is at http://" + address + '/');
    if (!saved_->paused()) return;
    console_.warn(std::string("The frontier is paused, and grants no leases. Resume it ") +
                  (address.empty() ? "" : "on the dashboard, with POST /v1/resume, or ") +
                  "by restarting with --resume.");
  }

  // Throws once a commit has failed, which ends the process.
  void watch() {
    if (redis_) redis_->check();
    const auto finished = [&] { return crawl_->frontier().lease(0).finished; };
    if (const bool is_idle = finished(), low = crawl_->disk().low(); low || !is_idle) {
      control_.set_state(low ? RunState::disk_low : RunState::running);
    } else if (control_.state() != RunState::idle) {
      control_.try_idle_or_end([&] { return finished() ? RunState::idle : RunState::running; });
    }
  }

  void stop_serving() {
    control_.set_state(RunState::interrupted);
    crawl_->close();
    dashboard_->close();
    if (redis_) redis_->check_files();
    console_.info(std::string("Stopped. ") + resume_advice(false, saved_->paused()),
                  progress_json(crawl_->frontier().reader().progress()));
  }

  CrawlSettings settings_;
  Console& console_;
  std::optional<SavedSettings> saved_;
  RunControl control_;
  std::unique_ptr<HttpServer> http_;  // until the dashboard takes it
  std::optional<OpenCrawl> crawl_;
  std::optional<resp::Server> redis_;
  std::optional<LeaseService> leases_;
  std::optional<Dashboard> dashboard_;
};

}  // namespace

ExitStatus run_service(const CrawlSettings& settings) {
  return with_console(settings.quiet, settings.log_format, [&](Console& console) {
    Service(settings, console).run();
    return ExitStatus::finished;
  });
}

}  // namespace seine
