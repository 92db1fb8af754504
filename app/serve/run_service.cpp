#include "app/serve/run_service.hpp"

#include <set>
#include <thread>

#include "app/crawl/steering_requests.hpp"
#include "app/serve/client_crawls.hpp"
#include "app/settings/flags.hpp"
#include "app/settings/saved_settings.hpp"
#include "base/quantities.hpp"
#include "server/dashboard/dashboard.hpp"
#include "server/grpc/grpc_server.hpp"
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

constexpr std::size_t most_grpc_connections = 1024;

class Service {
 public:
  Service(CrawlSettings settings, Console& console) : settings_(std::move(settings)), console_(console) {
    set_for_outside_clients(settings_.frontier);
  }

  void run() {
    stop_at_once_on_signal(settings_.log_format == LogFormat::text);
    saved_.emplace(CrawlFolder{settings_.dir}, settings_);
    check_merged_flags(settings_);
    // Before the directory is made, so that a port that is taken leaves none behind.
    take_ports();
    open_folder();
    stop_gently_on_signal();
    start_serving();
    for (unsigned round = 0; !stop_requested(); ++round) {
      watch();
      if (round % 10 == 0) report_servers_that_left();
      std::this_thread::sleep_for(watch_interval);
    }
    stop_serving();
  }

 private:
  void take_ports() {
    tls_ = tls_identity(settings_);
    if (settings_.listen)
      http_ = std::make_unique<HttpServer>(*settings_.listen, settings_.token, limits_for_workers(), tls_);
    if (settings_.redis.listen) redis_.emplace(*settings_.redis.listen, tls_);
    if (!settings_.grpc.listen) return;
    settings_.grpc.listen =
        grpc_.emplace(*settings_.grpc.listen, tls_, settings_.token, settings_.grpc.allowed).address();
    settings_.grpc.crawls = stores_that_fit(settings_.grpc.crawls);
  }

  NodeHooks hooks() {
    const auto gives_leases = [this] {
      const RunState state = control_.state();
      return state == RunState::running || state == RunState::idle;
    };
    return {gives_leases, [this] { return control_.is_paused(); },
            [this](bool paused) {
              // Otherwise the pause would not be saved, or be overwritten by the saved one.
              if (control_.state() == RunState::starting)
                throw StoreUnavailable("a server is still starting");
              control_.pause(paused);
            },
            [this] { return grpc_address(); }};
  }

  // As other machines can reach it. Empty without gRPC.
  std::string grpc_address() const {
    if (!settings_.grpc.listen) return {};
    ListenAddress address = *settings_.grpc.listen;
    if (address.address == "0.0.0.0" || address.address == "::") address.address = machine_name();
    return address.authority();
  }

  void open_folder() {
    crawl_.emplace(CrawlFolder{settings_.dir}, settings_, console_, hooks());
    saved_->save(console_);
    control_.persist_pauses(saved_->paused(), [this](bool paused) { saved_->keep_pause(paused); });
    if (!settings_.resume) adopt_pause_of_cluster();
    leases_.emplace(crawl_->dispatcher());
    steerer_.emplace(*crawl_, settings_, control_, console_).start();
    if (grpc_) client_crawls_.emplace(*crawl_, settings_, control_, hooks(), console_);
  }

  // The others may have been paused or resumed since this server last ran.
  void adopt_pause_of_cluster() {
    const auto all = crawl_->dispatcher().on_each(calls::NodeState{}, Dispatcher::Reach::available);
    const std::size_t others = all.addresses.size() - 1;
    const std::size_t paused = all.paused - (control_.is_paused() ? 1 : 0);
    if (others > 0 && (paused == 0 || paused == others)) control_.pause(paused > 0);
  }

  void serve_filters(resp::Server& server) {
    FilterServerSettings redis = settings_.redis;
    redis.limits.connections = connections_that_fit(redis.limits.connections);
    redis.store.disk_reserve = crawl_->disk().reserve();
    server.serve({crawl_->folder().named_filters(), settings_.token, redis.limits, redis.store,
                  [this](const std::string& why) { console_.warn(why); }});
    console_.info(std::string("The filters are at ") + (tls_ ? "rediss://" : "redis://") +
                  server.address().authority());
  }

  std::string urls_in_all_crawls() const {
    UrlStats all = crawl_->stats().urls;
    for (const auto& other : client_crawls_ ? client_crawls_->views() : OtherCrawls()) {
      const UrlStats urls = other->crawl.progress().stats.urls;
      all.fetched += urls.fetched;
      all.queued += urls.queued;
    }
    return show_count(all.fetched) + " fetched, " + show_count(all.queued) + " queued";
  }

  void report_servers_that_left() {
    if (crawl_->cluster() == nullptr) return;
    const std::optional<ClusterReport> cluster = crawl_->frontier().reader().progress().cluster;
    if (!cluster) return;
    std::set<std::string> present;
    for (const NodeReport& node : cluster->nodes) present.insert(node.name);
    for (const std::string& name : std::exchange(servers_, present)) {
      if (!present.contains(name))
        console_.info("The server " + name + " has left or died. The others take over its partitions.");
    }
  }

  void start_serving() {
    if (redis_) serve_filters(*redis_);
    watch();
    const std::string address = http_ ? http_->url() : "";
    LiveCrawl live = crawl_->live(control_, settings_, RunKind::service);
    if (redis_) live.named_filters = [this] { return redis_->report(); };
    if (client_crawls_) live.other_crawls = [this] { return client_crawls_->views(); };
    live.dispatcher = &crawl_->dispatcher();
    live.service = &*leases_;
    live.more_routes = lease_routes(*leases_, control_);
    live.more_routes.insert(live.more_routes.end(), steerer_->routes().begin(), steerer_->routes().end());
    dashboard_.emplace(std::move(live), std::move(http_),
                       [this](const std::string& why) { console_.warn(why); });
    console_.info("Serving from the directory " + settings_.dir + ": " + urls_in_all_crawls());
    if (const auto& redis = settings_.cluster.redis)
      console_.info("This is a server of the frontier " + settings_.cluster.name + " on " + redis->url() +
                    ". It answers for all.");
    if (grpc_) {
      grpc_->serve(*client_crawls_, connections_that_fit(2 * most_grpc_connections) / 2);
      console_.info("URLFrontier's gRPC interface is at " + settings_.grpc.listen->authority() + ", with " +
                    show_counted(client_crawls_->views().size(), "crawl"));
    }
    if (!address.empty()) console_.info("The dashboard is at " + address);
    if (!saved_->paused()) return;
    console_.warn(std::string("The frontier is paused, and grants no leases. Resume it ") +
                  (address.empty() ? "" : "on the dashboard, with POST /v1/resume, or ") +
                  "by restarting with --resume.");
  }

  // Throws once a commit has failed, which ends the process.
  void watch() {
    if (redis_) redis_->check();
    const bool clients_have_work = client_crawls_ && client_crawls_->watch();
    const auto finished = [&] { return crawl_->frontier().lease(0).finished && !clients_have_work; };
    if (const bool is_idle = finished(), low = crawl_->disk().low(); low || !is_idle) {
      control_.set_state(low ? RunState::disk_low : RunState::running);
    } else if (control_.state() != RunState::idle) {
      control_.try_idle_or_end([&] { return finished() ? RunState::idle : RunState::running; });
    }
  }

  void stop_serving() {
    // First, or a call that waits for Redis would hold up the rest.
    crawl_->frontier().expect_close();
    if (client_crawls_) client_crawls_->expect_close();
    control_.set_state(RunState::interrupted);
    grpc_.reset();
    if (client_crawls_) client_crawls_->close();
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
  std::set<std::string> servers_;  // of the cluster, when last seen
  std::shared_ptr<const TlsIdentity> tls_;
  std::unique_ptr<HttpServer> http_;  // until the dashboard takes it
  std::optional<OpenCrawl> crawl_;
  std::optional<resp::Server> redis_;
  std::optional<LeaseService> leases_;
  std::optional<Steerer> steerer_;
  std::optional<ClientCrawls> client_crawls_;
  std::optional<GrpcServer> grpc_;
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
