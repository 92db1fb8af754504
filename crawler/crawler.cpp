#include "crawler/crawler.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "crawler/fetch/fetcher.hpp"
#include "crawler/robots/robots.hpp"
#include "frontier/url/host_name.hpp"

namespace seine {
namespace {

constexpr std::size_t threads_per_loop = 4;
constexpr std::size_t most_unread_bytes = 128 << 20;
constexpr std::size_t most_unread_per_thread = 32;

}  // namespace

class Crawler::Engine {
 public:
  Engine(RunningFrontier& frontier, CrawlerOptions options, Archive* archive)
      : frontier_(frontier),
        options_(std::move(options)),
        reader_(options_.reading, options_.fetching, archive),
        // oneTBB counts the calling thread, which here only waits.
        parallelism_(tbb::global_control::max_allowed_parallelism, options_.threads + 1),
        arena_(static_cast<int>(options_.threads), 0) {
    const std::size_t count = (options_.threads + threads_per_loop - 1) / threads_per_loop;
    for (std::size_t i = 0; i < count; ++i) {
      EventLoop& loop = loops_.emplace_back([this](std::exception_ptr failure) { fail(std::move(failure)); });
      fetchers_.emplace_back(loop, options_.fetching, 2 * options_.connections / count + 1,
                             [this](std::shared_ptr<Visit> visit) { fetched(std::move(visit)); });
    }
    timer_.emplace(loops_.front(), [this] { take_leases(); });
    frontier_.on_commit([this] { wake(); });
  }

  ~Engine() {
    frontier_.on_commit({});
    for (EventLoop& loop : loops_) loop.stop();
    abandoned_ = true;
    arena_.execute([this] { readers_.wait(); });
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
    const bool room =
        unread_bytes_ < most_unread_bytes && unread_ < most_unread_per_thread * options_.threads;
    Leases taken = frontier_.lease(paused_ || !room ? 0 : options_.connections - fetching_);
    fetching_ += taken.leases.size();
    for (Lease& lease : taken.leases) {
      // One loop has all hosts of a site, since they share cookies.
      const std::size_t index =
          loops_.size() == 1
              ? 0
              : std::hash<std::string_view>()(registered_domain(UrlView(lease.url).name())) % loops_.size();
      loops_[index].post([this, index, visit = std::make_shared<Visit>(Visit{std::move(lease)})] {
        fetch(fetchers_[index], visit);
      });
    }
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

  void fetch(Fetcher& fetcher, const std::shared_ptr<Visit>& visit) {
    const RobotsVerdict verdict = check_robots(visit->lease.robots_rules, UrlView(visit->lease.url).target());
    if (verdict.allowed) {
      fetcher.fetch(visit);
    } else {
      visit->response.outcome = {.fault = Fault::robots, .detail = "robots.txt says " + verdict.rule};
      fetched(visit);
    }
  }

  // On the host's loop.
  void fetched(std::shared_ptr<Visit> visit) {
    const Outcome& outcome = visit->response.outcome;
    if (outcome.status == 0) {
      frontier_.complete(visit->lease, outcome, {});
    } else {
      // The host's next page has to wait for the rules of robots.txt, but not for the links of a page.
      if (visit->lease.kind != LeaseKind::robots) frontier_.release(visit->lease, outcome);
      ++unread_;
      unread_bytes_ += visit->response.body.bytes().size();
      arena_.enqueue(readers_.defer([this, visit = std::move(visit)] { read(*visit); }));
    }
    --fetching_;
    wake();
  }

  // On a worker.
  void read(Visit& visit) {
    if (abandoned_) return;
    try {
      thread_local LinkList links;
      reader_.read(visit, links);
      frontier_.complete(visit.lease, visit.response.outcome, links);
    } catch (...) {
      fail(std::current_exception());
    }
    unread_bytes_ -= visit.response.body.bytes().size();
    --unread_;
    wake();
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

  std::atomic<std::size_t> fetching_ = 0;
  std::atomic<std::size_t> unread_ = 0;        // fetched, and not completed yet
  std::atomic<std::size_t> unread_bytes_ = 0;  // not of transfers under way, or a few could hold up all
  std::atomic<bool> paused_ = true;
  std::atomic<bool> woken_ = false;
  std::atomic<bool> abandoned_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::exception_ptr failure_;

  tbb::global_control parallelism_;
  tbb::task_arena arena_;
  tbb::task_group readers_;
  std::deque<EventLoop> loops_;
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
