#include "crawler/fetch/curl_fetcher.hpp"

#include <unordered_map>
#include <vector>

#include "crawler/fetch/connection_pools.hpp"
#include "crawler/fetch/curl_results.hpp"
#include "crawler/fetch/fallbacks.hpp"
#include "crawler/fetch/request.hpp"
#include "crawler/fetch/resolver.hpp"
#include "crawler/fetch/transfer.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

constexpr Duration between_polls = 100ms;
// No site is behind this name (RFC 6761, section 6.4), so whatever answers for it is the proxy.
constexpr const char* probe_url = "http://proxy-check.invalid/";

void check(CURLMcode code) {
  if (code != CURLM_OK) throw std::runtime_error(std::string("libcurl: ") + curl_multi_strerror(code));
}

CURLM* new_multi() {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  CURLM* multi = started == CURLE_OK ? curl_multi_init() : nullptr;
  if (multi == nullptr) throw std::runtime_error("cannot start libcurl");
  return multi;
}

// Null for a handle of libcurl's own.
Transfer* transfer_of(CURL* easy) { return static_cast<Transfer*>(info_of<void*>(easy, CURLINFO_PRIVATE)); }

class CurlFetcher final : public Fetcher {
 public:
  CurlFetcher(EventLoop& loop, const FetchOptions& options, std::size_t open_connections,
              WorkingProxies& proxies, Done done)
      : loop_(loop),
        options_(options),
        working_proxies_(proxies),
        done_(std::move(done)),
        resolver_(loop, options),
        timer_(loop, [this] { on_timer(); }),
        poll_timer_(loop, [this] { poll(); }),
        most_open_(open_connections),
        connections_(loop) {
    // Nothing may unwind through libcurl. A loop that cannot watch a socket ends the process, as a crash
    // does. NOLINTBEGIN(bugprone-exception-escape)
    const curl_socket_callback on_socket = [](CURL* easy, curl_socket_t socket, int what, void* self,
                                              void*) noexcept {
      static_cast<CurlFetcher*>(self)->watch(socket, what, transfer_of(easy));
      return 0;
    };
    const curl_multi_timer_callback on_timeout = [](CURLM*, long milliseconds, void* self) noexcept {
      if (milliseconds >= 0) static_cast<CurlFetcher*>(self)->timer_.at_most(milliseconds * 1ms);
      return 0;
    };
    // NOLINTEND(bugprone-exception-escape)
    curl_multi_setopt(multi_.get(), CURLMOPT_SOCKETFUNCTION, on_socket);
    curl_multi_setopt(multi_.get(), CURLMOPT_SOCKETDATA, this);
    curl_multi_setopt(multi_.get(), CURLMOPT_TIMERFUNCTION, on_timeout);
    curl_multi_setopt(multi_.get(), CURLMOPT_TIMERDATA, this);
    curl_multi_setopt(
        multi_.get(), CURLMOPT_MAXCONNECTS,
        static_cast<long>(std::min(most_open_, ConnectionPools::connections_per_pool)));  // in each pool
  }
  ~CurlFetcher() override {
    for (const auto& transfer : transfers_) curl_multi_remove_handle(multi_.get(), transfer->handle());
  }

  void fetch(std::shared_ptr<Visit> visit) override {
    const std::optional<RoomNeeded> room = fallbacks_.room_needed(visit->lease.url);
    if (room && !options_.disk->readmit(visit->response.room, room->least, room->most)) {
      without_room_.push_back(std::move(visit));
      poll_timer_.at_most(between_polls);
      return;
    }
    const UrlView url(visit->lease.url);
    Route route{.proxy = proxy_for(options_.proxies, url), .protocol = fallbacks_.protocol_for(url)};
    route.by_address = route.proxy.empty() || takes_addresses(route.proxy);
    if (route.by_address) {
      resolver_.resolve(url, visit->lease.trusted,
                        [this, visit, route](Outcome answer) { start(visit, std::move(answer), route); });
    } else {
      start(visit, resolver_.check_name(url, visit->lease.trusted), std::move(route));
    }
  }

 private:
  void start(const std::shared_ptr<Visit>& visit, Outcome answer, Route route) {
    Outcome& outcome = visit->response.outcome = std::move(answer);
    if (outcome.fault == Fault::none && outcome.address != visit->lease.address)
      outcome.fault = Fault::deferred;
    if (outcome.fault != Fault::none) return done_(visit);
    request(visit, std::move(route));
  }

  void request(std::shared_ptr<Visit> visit, Route route) {
    if (idle_.empty()) add_transfer();
    Transfer& transfer = *idle_.back();
    idle_.pop_back();
    curl_easy_setopt(transfer.handle(), CURLOPT_SHARE, pools_.pool_of(UrlView(visit->lease.url).authority()));
    transfer.begin(std::move(visit), std::move(route));
    check(curl_multi_add_handle(multi_.get(), transfer.handle()));
    if (transfer.has_ownership()) poll_timer_.at_most(between_polls);
  }

  // The open connections follow the transfers that have run at once, so a high limit alone keeps none open.
  void add_transfer() {
    constexpr std::size_t least_open = 256;
    idle_.push_back(transfers_.emplace_back(std::make_unique<Transfer>(options_, connections_)).get());
    const std::size_t open = std::min(std::max(2 * transfers_.size(), least_open), most_open_);
    connections_.set_limit(open);
    pools_.make_room_for(open);
  }

  // For what no socket tells of: ownership, the time limits of lenient transfers, and room on the disk.
  void poll() {
    // By index, since finishing one transfer may add another.
    for (std::size_t i = 0; i < transfers_.size(); ++i) {
      Transfer& transfer = *transfers_[i];
      if (!transfer.is_owned()) {
        finish(transfer, CURLE_ABORTED_BY_CALLBACK);
      } else if (transfer.has_ownership()) {
        poll_timer_.at_most(between_polls);
      }
      if (transfer.exchange() != nullptr) advance(transfer);
    }
    for (std::shared_ptr<Visit>& visit : std::exchange(without_room_, {})) {
      if (!visit->lease.ownership || visit->lease.ownership->holds()) {
        fetch(std::move(visit));
      } else {
        visit->response.outcome.fault = Fault::deferred;
        done_(std::move(visit));
      }
    }
  }

  void advance(Transfer& transfer) {
    const int socket = transfer.exchange()->socket();
    if (const std::optional<CURLcode> code = transfer.exchange()->advance()) return finish(transfer, *code);
    const bool sending = transfer.exchange()->is_sending();
    loop_.watch(socket, {!sending, sending}, [this, &transfer](EventLoop::Readiness) {
      if (transfer.exchange() != nullptr) advance(transfer);
    });
    poll_timer_.at_most(between_polls);
  }

  void finish(Transfer& transfer, CURLcode code) {
    if (transfer.exchange() != nullptr) loop_.watch(transfer.exchange()->socket(), {}, {});
    check(curl_multi_remove_handle(multi_.get(), transfer.handle()));
    Transfer::Ended ended = transfer.end(code);
    idle_.push_back(&transfer);
    if (!ended.route.proxy.empty() && !check_proxy(ended)) return;

    const Lease& lease = ended.visit->lease;
    Outcome& outcome = ended.visit->response.outcome;
    const bool unreachable = outcome.fault == Fault::connect || outcome.fault == Fault::no_route;
    if (fallbacks_.note(ended, code)) {
      defer(outcome);
    } else if (unreachable && ended.route.by_address &&
               resolver_.mark_unreachable(UrlView(lease.url), lease.trusted, outcome)) {
      outcome.fault = Fault::deferred;
    }
    done_(std::move(ended.visit));
  }

  // Returns whether the outcome stands. Outside a tunnel, a demand for a password may be the proxy's or the
  // site's, and a site must not be able to end the crawl. So the visit waits while the proxy alone is asked.
  bool check_proxy(Transfer::Ended& ended) {
    const UrlView url(ended.visit->lease.url);
    const Outcome& outcome = ended.visit->response.outcome;
    std::atomic<bool>& has_worked = working_proxies_[url.secure() ? 1 : 0];
    const auto fail = [&](const std::string& cause) {
      throw ProxyFailure("cannot use the proxy " + proxy_name(ended.route.proxy) + ": " + cause +
                         ". Fix that, and run the same command again to resume.");
    };
    if (ended.proxy_fault == ProxyFault::lasting || (ended.proxy_fault != ProxyFault::none && !has_worked))
      fail(outcome.detail);

    if (auto waiting = awaiting_probe_.extract(ended.visit.get())) {
      if (asks_for_password(outcome.status)) fail("it requires a valid user name and password");
      has_worked = true;
      if (outcome.fault == Fault::proxy) defer(waiting.mapped().visit->response.outcome);
      ended = std::move(waiting.mapped());
    } else if (forwards(ended.route.proxy, url) && asks_for_password(outcome.status) &&
               (outcome.status == 407 || !has_worked)) {
      auto probe = std::make_shared<Visit>(Visit{{.kind = LeaseKind::robots, .url = probe_url}});
      Route route{.proxy = ended.route.proxy, .by_address = false};
      awaiting_probe_.emplace(probe.get(), std::move(ended));
      request(std::move(probe), std::move(route));
      return false;
    } else if (outcome.fault != Fault::proxy && outcome.fault != Fault::deferred) {
      has_worked = true;
    }
    return true;
  }

  void act(curl_socket_t socket, int events) {
    int count = 0;
    check(curl_multi_socket_action(multi_.get(), socket, events, &count));
    while (const CURLMsg* message = curl_multi_info_read(multi_.get(), &count)) {
      Transfer& transfer = *transfer_of(message->easy_handle);
      if (transfer.exchange() != nullptr) {
        go_on_without_libcurl(transfer);
      } else if (transfer.is_lenient() && message->data.result == CURLE_OK) {
        transfer.begin_exchange();
        advance(transfer);
      } else {
        finish(transfer, message->data.result);
      }
    }
  }

  void go_on_without_libcurl(Transfer& transfer) {
    check(curl_multi_remove_handle(multi_.get(), transfer.handle()));
    advance(transfer);
  }

  void watch(curl_socket_t socket, int what, Transfer* transfer) {
    if (what == CURL_POLL_REMOVE && connections_.has(socket)) return loop_.suspend(socket);
    const EventLoop::Readiness wanted{what == CURL_POLL_IN || what == CURL_POLL_INOUT,
                                      what == CURL_POLL_OUT || what == CURL_POLL_INOUT};
    loop_.watch(socket, wanted, [this, socket, transfer](EventLoop::Readiness ready) {
      if (ready.read && transfer != nullptr && transfer->take_over_if_needed())
        return go_on_without_libcurl(*transfer);
      act(socket, ready.read ? CURL_CSELECT_IN : CURL_CSELECT_OUT);
    });
  }

  // The timer may be early, and libcurl does not name a time twice.
  void on_timer() {
    act(CURL_SOCKET_TIMEOUT, 0);
    long milliseconds = -1;
    check(curl_multi_timeout(multi_.get(), &milliseconds));
    if (milliseconds >= 0) timer_.at_most(std::max(milliseconds, 1L) * 1ms);
  }

  EventLoop& loop_;
  const FetchOptions& options_;
  WorkingProxies& working_proxies_;
  Done done_;
  Resolver resolver_;
  EventLoop::Timer timer_;
  EventLoop::Timer poll_timer_;
  const std::size_t most_open_;
  Connections connections_;  // outlasts the pools, which close them
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{new_multi(), curl_multi_cleanup};
  ConnectionPools pools_;
  std::vector<std::unique_ptr<Transfer>> transfers_;
  std::vector<Transfer*> idle_;
  Fallbacks fallbacks_;
  std::vector<std::shared_ptr<Visit>> without_room_;
  std::unordered_map<const Visit*, Transfer::Ended>
      awaiting_probe_;  // by the probe that asks the proxy alone
};

}  // namespace

std::unique_ptr<Fetcher> make_curl_fetcher(EventLoop& loop, const FetchOptions& options,
                                           std::size_t open_connections, WorkingProxies& proxies,
                                           Fetcher::Done done) {
  return std::make_unique<CurlFetcher>(loop, options, open_connections, proxies, std::move(done));
}

}  // namespace seine
