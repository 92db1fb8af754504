#include "crawler/crawler.hpp"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "crawler/fetch/fetcher.hpp"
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
constexpr std::size_t most_unread = 512;  // a crash fetches them again
// Waking a worker costs more than reading a small page, so pages go to the workers in bundles.
constexpr std::size_t pages_per_bundle = 16;
constexpr std::size_t bytes_per_bundle = 256 << 10;

struct Bundle {
  std::vector<std::shared_ptr<Visit>> visits;
  std::size_t bytes = 0;
};

}  // namespace

class Crawler::Engine {
 public:
  Engine(RunningFrontier& frontier, CrawlerOptions options, Archive* archive)
      : frontier_(frontier),
        options_(std::move(options)),
        reader_(options_.reading, options_.fetching, archive),
        workers_(options_.threads) {
    const std::size_t count = std::clamp<std::size_t>(options_.connections / least_connections_per_loop, 1,
                                                      std::min(options_.threads, most_loops));
    for (std::size_t i = 0; i < count; ++i) {
      EventLoop& loop = loops_.emplace_back([this](std::exception_ptr failure) { fail(std::move(failure)); });
      fetchers_.emplace_back(loop, options_.fetching,
                             Fetcher::Limits{2 * options_.connections / count + 1, most_cookie_bytes / count},
                             working_proxies_,
                             [this, i](std::shared_ptr<Visit> visit) { fetched(i, std::move(visit)); });
    }
    bundles_.resize(count);
    timer_.emplace(loops_.front(), [this] { take_leases(); });
    frontier_.on_commit([this] { wake(); });
  }

  ~Engine() {
    frontier_.on_commit({});
    for (EventLoop& loop : loops_) loop.stop();
    abandoned_ = true;
    workers_.stop();
  }

  void pause(bool paused) {
    paused_ = paused;
    wake();
  }

  bool wait(bool Engine::*state, std::chrono::milliseconds longest) {
    std::unique_lock lock(mutex_);
    const bool reached = changed_.wait_for(lock, longest, [&] { return failure_ || this->*state; });
    if (failure_) std::rethrow_exception(failure_);
    return reached;
  }

  bool finished_ = false;  // these two are guarded by `mutex_`
  bool idle_ = true;

 private:
  // From any thread. Many calls make one `take_leases`.
  void wake() {
    if (woken_.exchange(true)) return;
    loops_.front().post([this] {
      woken_ = false;
      take_leases();
    });
  }

  // On the first loop.
  void take_leases() {
    const bool room = unread_bytes_ < most_unread_bytes &&
                      unread_ < std::min(most_unread, most_unread_per_thread * options_.threads);
    Leases taken = frontier_.lease(paused_ || !room ? 0 : options_.connections - fetching_);
    fetching_ += taken.leases.size();
    hand_to_loops(std::move(taken.leases));
    // Without room, whatever makes room calls `wake`.
    if (taken.ask_again != never && !paused_ && room && fetching_ < options_.connections) {
      timer_->at_most(taken.ask_again - frontier_.now());
    }

    const bool idle = fetching_ == 0 && unread_ == 0;
    const std::scoped_lock lock(mutex_);
    finished_ = taken.finished;
    idle_ = idle;
    if (finished_ || (idle_ && paused_)) changed_.notify_all();
  }

  // One loop has all hosts of a site, since they share cookies. The first site gets the loop that takes the
  // leases, which spares a crawl of one site a hand-over for each.
  std::size_t loop_of(UrlView url) {
    const std::size_t site = std::hash<std::string_view>()(registered_domain(url.name()));
    if (!first_site_) first_site_ = site;
    return (site ^ *first_site_) % loops_.size();
  }

  void hand_to_loops(std::vector<Lease> leases) {
    std::vector<std::vector<std::shared_ptr<Visit>>> by_loop(leases.empty() ? 0 : loops_.size());
    for (Lease& lease : leases) {
      const std::size_t loop = loop_of(UrlView(lease.url));
      by_loop[loop].push_back(std::make_shared<Visit>(Visit{std::move(lease)}));
    }
    for (std::size_t loop = 0; loop < by_loop.size(); ++loop) {
      if (by_loop[loop].empty()) continue;
      loops_[loop].post([this, loop, visits = std::move(by_loop[loop])] {
        for (const std::shared_ptr<Visit>& visit : visits) fetch(loop, visit);
      });
    }
  }

  void fetch(std::size_t loop, std::shared_ptr<Visit> visit) {
    const RobotsVerdict verdict = check_robots(visit->lease.robots_rules, UrlView(visit->lease.url).target());
    if (verdict.allowed) {
      // "Not modified" would leave the archive without a page that it has never had.
      if (options_.fetching.keep_all_bodies && !visit->lease.earlier_place.stored)
        visit->lease.validators = {};
      fetchers_[loop].fetch(std::move(visit));
    } else {
      visit->response.outcome = {.fault = Fault::robots, .detail = "robots.txt says " + verdict.rule};
      fetched(loop, std::move(visit));
    }
  }

  // On the host's loop.
  void fetched(std::size_t loop, std::shared_ptr<Visit> visit) {
    const Outcome& outcome = visit->response.outcome;
    if (outcome.status == 0) {
      frontier_.complete(visit->lease, outcome, {});
    } else {
      // The host's next page has to wait for the rules of robots.txt, but not for the links of a page.
      if (visit->lease.kind != LeaseKind::robots) frontier_.release(visit->lease, outcome);
      const std::size_t bytes = visit->response.body.bytes().size();
      ++unread_;
      unread_bytes_ += bytes;
      Bundle& bundle = bundles_[loop];
      // At the latest once the loop has dealt with the sockets that are ready now.
      if (bundle.visits.empty()) loops_[loop].post([this, loop] { hand_to_workers(loop); });
      bundle.visits.push_back(std::move(visit));
      bundle.bytes += bytes;
      if (bundle.visits.size() == pages_per_bundle || bundle.bytes >= bytes_per_bundle) hand_to_workers(loop);
    }
    --fetching_;
    wake();
  }

  void hand_to_workers(std::size_t loop) {
    if (bundles_[loop].visits.empty()) return;
    workers_.post([this, bundle = std::exchange(bundles_[loop], {})] { read(bundle); });
  }

  // On a worker.
  void read(const Bundle& bundle) {
    try {
      thread_local LinkList links;
      for (const std::shared_ptr<Visit>& visit : bundle.visits) {
        if (abandoned_) return;
        settle_codings(*visit);
        reader_.read(*visit, links);
        frontier_.complete(visit->lease, visit->response.outcome, links);
        visit->response = {};
      }
    } catch (...) {
      fail(std::current_exception());
    }
    unread_bytes_ -= bundle.bytes;
    unread_ -= bundle.visits.size();
    wake();
  }

  void settle_codings(Visit& visit) const {
    Response& response = visit.response;
    response.content_encoding = codings_of(visit.lease.url, response.head, response.body.bytes());
    if (!options_.fetching.keep_all_bodies || response.outcome.fault != Fault::none) return;
    if (std::optional<DecodedReply> decoded = decode_for_replay(
            response.head, response.content_encoding, response.body.bytes(), options_.fetching.max_body)) {
      response.head = std::move(decoded->head);
      response.body = Body(std::move(decoded->body));
      response.content_encoding.clear();
    }
  }

  void fail(std::exception_ptr failure) {
    paused_ = true;
    const std::scoped_lock lock(mutex_);
    if (!failure_) failure_ = std::move(failure);
    changed_.notify_all();
  }

  RunningFrontier& frontier_;
  const CrawlerOptions options_;
  const PageReader reader_;

  std::optional<std::size_t> first_site_;
  std::atomic<std::size_t> fetching_ = 0;
  std::atomic<std::size_t> unread_ = 0;        // fetched, and not completed yet
  std::atomic<std::size_t> unread_bytes_ = 0;  // not of transfers under way, or a few could hold up all
  std::atomic<bool> paused_ = true;
  std::atomic<bool> woken_ = false;
  std::atomic<bool> abandoned_ = false;
  WorkingProxies working_proxies_{};

  std::mutex mutex_;
  std::condition_variable changed_;
  std::exception_ptr failure_;

  WorkerPool workers_;
  std::deque<EventLoop> loops_;
  std::vector<Bundle> bundles_;  // each loop's, which only that loop touches
  std::deque<Fetcher> fetchers_;
  std::optional<EventLoop::Timer> timer_;
};

Crawler::Crawler(RunningFrontier& frontier, CrawlerOptions options, Archive* archive)
    : engine_(std::make_unique<Engine>(frontier, std::move(options), archive)) {}

Crawler::~Crawler() = default;

void Crawler::pause(bool paused) { engine_->pause(paused); }

bool Crawler::wait_until_finished(std::chrono::milliseconds longest) {
  return engine_->wait(&Engine::finished_, longest);
}

bool Crawler::wait_until_idle(std::chrono::milliseconds longest) {
  return engine_->wait(&Engine::idle_, longest);
}

}  // namespace seine
