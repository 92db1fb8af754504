#include "crawler/crawler.hpp"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "crawler/connection_limit.hpp"
#include "crawler/fetch/cookie_jars.hpp"
#include "crawler/fetch/resource_reply.hpp"
#include "crawler/link_sink.hpp"
#include "crawler/resource_queue.hpp"
#include "crawler/robots/robots.hpp"
#include "crawler/warc/body_codings.hpp"
#include "crawler/worker_pool.hpp"
#include "frontier/url/host_name.hpp"

namespace seine {
namespace {

constexpr std::size_t most_loops = 8;
constexpr std::size_t least_connections_per_loop = 64;  // one site may want that many
constexpr std::size_t most_cookie_bytes = 16 << 20;     // in memory
constexpr std::size_t most_unread_bytes = 128 << 20;
constexpr std::size_t most_unread_per_thread = 128;
constexpr std::size_t most_unread = 512;            // a crash fetches them again
constexpr std::size_t most_waiting_per_thread = 4;  // likewise, and so does a stop
// Waking a worker costs more than reading a small page, so pages go to the workers in bundles.
constexpr std::size_t pages_per_bundle = 16;
constexpr std::size_t bytes_per_bundle = 256 << 10;

using Visits = std::vector<std::shared_ptr<Visit>>;

struct Bundle {
  Visits visits;
  std::size_t bytes = 0;
};

std::string_view site_of_visit(const Visit& visit) {
  return registered_domain(UrlView(visit.lease.url).name());
}

}  // namespace

class Crawler::Engine final : ResourceFetcher {
 public:
  Engine(Runtime& frontier, CrawlerOptions options, CrawlerStages stages)
      : frontier_(frontier), options_(std::move(options)), stages_(std::move(stages)) {
    const std::size_t count = std::clamp<std::size_t>(options_.connections / least_connections_per_loop, 1,
                                                      std::min(options_.threads, most_loops));
    for (std::size_t i = 0; i < count; ++i) {
      fetchers_.push_back(
          stages_.make_fetcher(loops_.emplace_back(on_failure()), 2 * options_.connections / count + 1,
                               [this, i](std::shared_ptr<Visit> visit) { fetched(i, std::move(visit)); }));
    }
    frontier_.on_commit([this] { wake(); });
  }

  ~Engine() override {
    frontier_.on_commit({});
    dispatcher_.stop();
    for (EventLoop& loop : loops_) loop.stop();
    abandoned_ = true;
    for (const PageProcessor* processor : stages_.processors) processor->abandon();
    workers_.stop();
    waiting_workers_.stop();
  }

  void pause(bool paused) {
    paused_ = paused;
    wake();
  }

  bool wait(bool Engine::*state, std::chrono::milliseconds longest) {
    std::unique_lock lock(mutex_);
    const bool reached = changed_.wait_for(lock, longest, [&] { return failure_.is_set() || this->*state; });
    failure_.rethrow();
    return reached;
  }

  bool finished_ = false;  // these two are guarded by `mutex_`
  bool idle_ = true;

 private:
  // From any thread. Many calls make one `take_leases`.
  void wake() {
    if (woken_.exchange(true)) return;
    dispatcher_.post([this] {
      woken_ = false;
      take_leases();
    });
  }

  void fetch_resource(std::shared_ptr<const ResourceRequest> request) override {
    dispatcher_.post([this, request = std::move(request)] {
      resources_.add(request);
      wake();
    });
  }

  // On the dispatcher, down to `fetch`.
  void dispatch(const Visits& visits) {
    for (const std::shared_ptr<Visit>& visit : visits) take_back(visit);
    // The loops get their work first, since a worker may take the core.
    take_leases();
    for (Bundle& bundle : std::exchange(bundles_, {}))
      workers_.post([this, bundle = std::move(bundle)] { process(bundle); });
  }

  void take_back(const std::shared_ptr<Visit>& visit) {
    --fetching_;
    if (std::exchange(visit->cookies, nullptr) != nullptr) jars_.release(site_of_visit(*visit));
    if (const Outcome& outcome = visit->response.outcome; outcome.status == 0) {
      stages_.sink.take(*visit, {});
      if (visit->resource && outcome.fault == Fault::deferred) return resources_.add(visit->resource);
      if (visit->resource) visit->resource->answer({.fault = outcome.fault, .elapsed = outcome.elapsed});
      return;
    }
    if (visit->response.outcome.fault != Fault::too_slow) limit_.count_response();
    // The host's next page has to wait for the rules of robots.txt, but not for the links of a page.
    if (visit->lease.kind != LeaseKind::robots) frontier_.release(visit->lease, visit->response.outcome);
    if (bundles_.empty() || bundles_.back().visits.size() == pages_per_bundle ||
        bundles_.back().bytes >= bytes_per_bundle)
      bundles_.emplace_back();
    const std::size_t bytes = visit->response.body.bytes().size();
    bundles_.back().visits.push_back(visit);
    bundles_.back().bytes += bytes;
    ++unread_;
    unread_bytes_ += bytes;
  }

  std::size_t free_connections() const { return limit_.value() - std::min(limit_.value(), fetching_); }

  void take_leases() {
    // These come first, and also during a pause, since they finish the pages that are under way.
    Visits visits;
    Time ask_again = resources_.lease(free_connections(), visits);
    fetching_ += visits.size();

    const bool room = unread_bytes_ < most_unread_bytes &&
                      unread_ < std::min(most_unread, most_unread_per_thread * options_.threads) &&
                      waiting_ <= most_waiting_per_thread * options_.waiting_threads;
    Leases taken = frontier_.lease(paused_ || !room ? 0 : free_connections());
    fetching_ += taken.leases.size();
    for (Lease& lease : taken.leases) visits.push_back(std::make_shared<Visit>(Visit{std::move(lease)}));
    hand_to_loops(std::move(visits));
    const Time now = frontier_.now();
    limit_.update(fetching_, now);
    // Without room, whatever makes room calls `wake`.
    if (!paused_ && room && fetching_ < limit_.value()) ask_again = std::min(ask_again, taken.ask_again);
    if (ask_again != never) timer_.at_most(ask_again - now);

    const bool idle = fetching_ == 0 && unread_ == 0;
    const std::scoped_lock lock(mutex_);
    finished_ = taken.finished;
    idle_ = idle;
    if (finished_ || (idle_ && paused_)) changed_.notify_all();
  }

  void hand_to_loops(Visits leased) {
    std::vector<Visits> by_loop(leased.empty() ? 0 : loops_.size());
    for (std::shared_ptr<Visit>& visit : leased) {
      // One loop has all hosts of a site, since they share cookies.
      const std::string_view site = site_of_visit(*visit);
      if (options_.fetching.cookies && (!visit->resource || visit->resource->first_party))
        visit->cookies = &jars_.acquire(site);
      by_loop[std::hash<std::string_view>()(site) % loops_.size()].push_back(std::move(visit));
    }
    for (std::size_t loop = 0; loop < by_loop.size(); ++loop) {
      if (by_loop[loop].empty()) continue;
      loops_[loop].post([this, loop, visits = std::move(by_loop[loop])] {
        for (const std::shared_ptr<Visit>& visit : visits) fetch(loop, visit);
      });
    }
  }

  // These two are on the site's loop.
  void fetch(std::size_t loop, std::shared_ptr<Visit> visit) {
    const RobotsVerdict verdict = check_robots(visit->lease.robots_rules, UrlView(visit->lease.url).target());
    if (verdict.allowed) {
      // "Not modified" would leave the archive without a page that it has never had.
      if (options_.fetching.keep_all_bodies && !visit->lease.earlier_place.stored)
        visit->lease.validators = {};
      fetchers_[loop]->fetch(std::move(visit));
    } else {
      visit->response.outcome = {.fault = Fault::robots, .detail = "robots.txt says " + verdict.rule};
      fetched(loop, std::move(visit));
    }
  }

  void fetched(std::size_t loop, std::shared_ptr<Visit> visit) {
    const auto hand_over = [this, loop] {
      dispatcher_.post([this, visits = std::exchange(fetched_[loop], {})] { dispatch(visits); });
    };
    // Once the loop has dealt with the sockets that are ready now.
    if (fetched_[loop].empty()) loops_[loop].post(hand_over);
    fetched_[loop].push_back(std::move(visit));
  }

  // These three are on a worker.
  void process(const Bundle& bundle) {
    std::size_t bytes = bundle.bytes;
    std::size_t pages = bundle.visits.size();
    try {
      for (const std::shared_ptr<Visit>& visit : bundle.visits) {
        Response& response = visit->response;
        response.content_encoding = codings_of(visit->lease.url, response.head, response.body.bytes());
        const auto would_wait = [&](const PageProcessor* processor) { return processor->would_wait(*visit); };
        if (options_.waiting_threads == 0 || std::ranges::none_of(stages_.processors, would_wait)) {
          run_processors(*visit);
          continue;
        }
        bytes -= response.body.bytes().size();
        --pages;
        ++waiting_;
        waiting_workers_.post([this, visit] { process_waiting(*visit); });
      }
    } catch (...) {
      on_failure()(std::current_exception());
    }
    unread_bytes_ -= bytes;
    unread_ -= pages;
    wake();
  }

  void process_waiting(Visit& visit) {
    const std::size_t bytes = visit.response.body.bytes().size();
    try {
      visit.resources = this;
      run_processors(visit);
    } catch (...) {
      on_failure()(std::current_exception());
    }
    unread_bytes_ -= bytes;
    --unread_;
    --waiting_;
    wake();
  }

  void run_processors(Visit& visit) {
    thread_local LinkList links;
    links.clear();
    // The archive may change the head. The page gets it only afterwards, so that it is archived last.
    const Resource resource =
        visit.resource ? resource_in(visit.response, options_.fetching.max_body) : Resource();
    for (const PageProcessor* processor : stages_.processors) {
      if (abandoned_) return;
      processor->process(visit, links);
    }
    stages_.sink.take(visit, links);
    if (visit.resource) visit.resource->answer(resource);
    visit.response = {};
  }

  std::function<void(std::exception_ptr)> on_failure() {
    return [this](std::exception_ptr failure) {
      paused_ = true;
      failure_.set(std::move(failure));
      const std::scoped_lock lock(mutex_);
      changed_.notify_all();
    };
  }

  Runtime& frontier_;
  const CrawlerOptions options_;
  const CrawlerStages stages_;

  std::size_t fetching_ = 0;  // these five are the dispatcher's
  ConnectionLimit limit_{std::min(options_.connections,
                                  options_.adapts_connections ? CrawlerOptions::usual_connections : SIZE_MAX),
                         options_.connections};
  std::vector<Bundle> bundles_;
  ResourceQueue resources_{frontier_};
  CookieJars jars_{options_.fetching.cookie_lines, options_.fetching.cookie_store, most_cookie_bytes};

  std::atomic<std::size_t> unread_ = 0;        // fetched, and not completed yet
  std::atomic<std::size_t> unread_bytes_ = 0;  // not of transfers under way, or a few could hold up all
  std::atomic<std::size_t> waiting_ = 0;       // those of the unread that are for the waiting workers
  std::atomic<bool> paused_ = true;
  std::atomic<bool> woken_ = false;
  std::atomic<bool> abandoned_ = false;
  FailureLatch failure_;

  std::mutex mutex_;
  std::condition_variable changed_;

  WorkerPool workers_{options_.threads};
  WorkerPool waiting_workers_{options_.waiting_threads};
  std::array<Visits, most_loops> fetched_;  // each loop's, which only that loop touches
  std::deque<EventLoop> loops_;
  std::vector<std::unique_ptr<Fetcher>> fetchers_;
  EventLoop dispatcher_{on_failure()};  // it has no sockets
  EventLoop::Timer timer_{dispatcher_, [this] { take_leases(); }};
};

Crawler::Crawler(Runtime& frontier, CrawlerOptions options, CrawlerStages stages)
    : engine_(std::make_unique<Engine>(frontier, std::move(options), std::move(stages))) {}

Crawler::~Crawler() = default;

void Crawler::pause(bool paused) { engine_->pause(paused); }

bool Crawler::wait_until_finished(std::chrono::milliseconds longest) {
  return engine_->wait(&Engine::finished_, longest);
}

bool Crawler::wait_until_idle(std::chrono::milliseconds longest) {
  return engine_->wait(&Engine::idle_, longest);
}

}  // namespace seine
