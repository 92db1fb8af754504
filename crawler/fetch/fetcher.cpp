#include "crawler/fetch/fetcher.hpp"

#include <stdexcept>
#include <unordered_set>
#include <vector>

#include "crawler/fetch/curl_results.hpp"
#include "crawler/fetch/request.hpp"
#include "crawler/fetch/resolver.hpp"
#include "crawler/fetch/transfer.hpp"

namespace seine {
namespace {

constexpr std::size_t most_odd_replies = 10'000;
constexpr std::chrono::milliseconds between_permit_checks(100);

void check(CURLMcode code) {
  if (code != CURLM_OK) throw std::runtime_error(std::string("libcurl: ") + curl_multi_strerror(code));
}

CURLM* new_multi() {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  CURLM* multi = started == CURLE_OK ? curl_multi_init() : nullptr;
  if (multi == nullptr) throw std::runtime_error("cannot start libcurl");
  return multi;
}

}  // namespace

class Fetcher::Multi {
 public:
  Multi(EventLoop& loop, const FetchOptions& options, std::size_t open_connections, Done done)
      : loop_(loop),
        options_(options),
        done_(std::move(done)),
        resolver_(loop, options),
        jars_(options.cookie_lines),
        timer_(loop, [this] { on_timer(); }),
        permit_timer_(loop, [this] { check_permits(); }),
        connections_(loop, open_connections) {
    // Nothing may unwind through libcurl. A loop that cannot watch a socket ends the process, as a crash
    // does. NOLINTBEGIN(bugprone-exception-escape)
    const curl_socket_callback on_socket = [](CURL*, curl_socket_t socket, int what, void* self,
                                              void*) noexcept {
      static_cast<Multi*>(self)->watch(socket, what);
      return 0;
    };
    const curl_multi_timer_callback on_timeout = [](CURLM*, long milliseconds, void* self) noexcept {
      static_cast<Multi*>(self)->wake_in(milliseconds);
      return 0;
    };
    // NOLINTEND(bugprone-exception-escape)
    curl_multi_setopt(multi_.get(), CURLMOPT_SOCKETFUNCTION, on_socket);
    curl_multi_setopt(multi_.get(), CURLMOPT_SOCKETDATA, this);
    curl_multi_setopt(multi_.get(), CURLMOPT_TIMERFUNCTION, on_timeout);
    curl_multi_setopt(multi_.get(), CURLMOPT_TIMERDATA, this);
    curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, static_cast<long>(open_connections));
  }
  ~Multi() {
    for (const auto& transfer : transfers_) curl_multi_remove_handle(multi_.get(), transfer->handle());
  }

  void fetch(std::shared_ptr<Visit> visit) {
    const UrlView url(visit->lease.url);
    const bool may_be_private = visit->lease.trusted || options_.allow_private;
    if (const std::string proxy = proxy_for(options_.proxies, url); !proxy.empty()) {
      start(std::move(visit), Resolver::check_name(url, may_be_private), proxy);
    } else {
      resolver_.resolve(url, may_be_private,
                        [this, visit](Resolver::Answer answer) { start(visit, std::move(answer), {}); });
    }
  }

 private:
  void start(std::shared_ptr<Visit> visit, Resolver::Answer answer, const std::string& proxy) {
    Outcome& outcome = visit->response.outcome;
    outcome = {
        .fault = answer.fault, .detail = std::move(answer.detail), .address = std::move(answer.address)};
    if (outcome.fault == Fault::none && outcome.address != visit->lease.address)
      outcome.fault = Fault::deferred;
    if (outcome.fault != Fault::none) {
      done_(std::move(visit));
      return;
    }
    if (idle_.empty())
      idle_.push_back(transfers_.emplace_back(std::make_unique<Transfer>(options_, connections_)).get());
    Transfer& transfer = *idle_.back();
    idle_.pop_back();
    const bool until_close = !odd_replies_.empty() && odd_replies_.erase(visit->lease.url) > 0;
    transfer.begin(std::move(visit), proxy, options_.cookies ? &jars_ : nullptr, until_close);
    check(curl_multi_add_handle(multi_.get(), transfer.handle()));
    if (transfer.has_permit()) permit_timer_.at_most(between_permit_checks);
  }

  void check_permits() {
    for (const auto& transfer : transfers_) {
      if (!transfer->is_permitted()) finish(*transfer, CURLE_ABORTED_BY_CALLBACK);
    }
    if (idle_.size() < transfers_.size()) permit_timer_.at_most(between_permit_checks);
  }

  void finish(Transfer& transfer, CURLcode code) {
    check(curl_multi_remove_handle(multi_.get(), transfer.handle()));
    std::shared_ptr<Visit> visit = transfer.end(code);
    idle_.push_back(&transfer);
    if (code == CURLE_WEIRD_SERVER_REPLY) {
      if (odd_replies_.size() == most_odd_replies) odd_replies_.clear();
      odd_replies_.insert(visit->lease.url);
    }
    Outcome& outcome = visit->response.outcome;
    const bool unreachable = outcome.fault == Fault::connect || outcome.fault == Fault::no_route;
    if (unreachable && !visit->response.through_proxy &&
        resolver_.rule_out(UrlView(visit->lease.url), outcome.address)) {
      outcome.fault = Fault::deferred;
    }
    done_(std::move(visit));
  }

  void act(curl_socket_t socket, int events) {
    int count = 0;
    check(curl_multi_socket_action(multi_.get(), socket, events, &count));
    while (const CURLMsg* message = curl_multi_info_read(multi_.get(), &count)) {
      finish(*static_cast<Transfer*>(info_of<void*>(message->easy_handle, CURLINFO_PRIVATE)),
             message->data.result);
    }
  }

  void watch(curl_socket_t socket, int what) {
    if (what == CURL_POLL_REMOVE && connections_.has(socket)) return loop_.rest(socket);
    const EventLoop::Readiness wanted{what == CURL_POLL_IN || what == CURL_POLL_INOUT,
                                      what == CURL_POLL_OUT || what == CURL_POLL_INOUT};
    loop_.watch(socket, wanted, [this, socket](EventLoop::Readiness ready) {
      act(socket, ready.read ? CURL_CSELECT_IN : CURL_CSELECT_OUT);
    });
  }

  void wake_in(long milliseconds) {
    if (milliseconds >= 0) timer_.at_most(std::chrono::milliseconds(milliseconds));
  }

  // The timer may be early, and libcurl does not name a time twice.
  void on_timer() {
    act(CURL_SOCKET_TIMEOUT, 0);
    long milliseconds = -1;
    check(curl_multi_timeout(multi_.get(), &milliseconds));
    if (milliseconds >= 0) wake_in(std::max(milliseconds, 1L));
  }

  EventLoop& loop_;
  const FetchOptions& options_;
  Done done_;
  Resolver resolver_;
  CookieJars jars_;
  EventLoop::Timer timer_;
  EventLoop::Timer permit_timer_;
  Connections connections_;  // outlasts the multi handle, which closes them
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{new_multi(), curl_multi_cleanup};
  std::vector<std::unique_ptr<Transfer>> transfers_;
  std::vector<Transfer*> idle_;
  // libcurl refuses a Content-Length such as -1, where browsers read until the connection closes. So does
  // the next attempt at these URLs.
  std::unordered_set<std::string> odd_replies_;
};

Fetcher::Fetcher(EventLoop& loop, const FetchOptions& options, std::size_t open_connections, Done done)
    : multi_(std::make_unique<Multi>(loop, options, open_connections, std::move(done))) {}

Fetcher::~Fetcher() = default;

void Fetcher::fetch(std::shared_ptr<Visit> visit) { multi_->fetch(std::move(visit)); }

}  // namespace seine
