#include "server/dashboard/dashboard.hpp"

#include <boost/json/serialize.hpp>
#include <fstream>
#include <utility>

#include "base/append_file.hpp"
#include "server/dashboard/page.hpp"
#include "server/dashboard/seed_form.hpp"
#include "server/http/api.hpp"
#include "server/http/openapi.hpp"
#include "storage/crawl_folder.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t hosts_in_report = 1000;
constexpr auto host_scan_while_running = 3s;
constexpr auto host_scan_at_stop = 500ms;
constexpr auto longest_gap_between_polls = 2s;  // the page asks once a second
constexpr std::size_t longest_history = 1 << 20;

}  // namespace

Dashboard::Dashboard(LiveCrawl crawl, std::unique_ptr<HttpServer> server, Warn warn, DashboardTimes times)
    : crawl_(std::move(crawl)),
      warn_(std::move(warn)),
      times_(times),
      hosts_(crawl_.hosts()),
      server_(std::move(server)) {
  load_history();
  take_sample();
  routes_ = api_routes(crawl_, hosts_);
  const Route poll{"GET", "/dashboard.json",
                   [this](const HttpRequest& request) { return answer_page_poll(request); }};
  if (server_) serve(poll);
  routes_.push_back(poll);
  thread_ = std::thread([this] { monitor(); });
}

void Dashboard::serve(const Route& poll) {
  Routes routes;
  for (const Route& route : routes_) {
    const bool reads_one_crawl =
        route.path == "/v1/stats" || route.path == "/v1/hosts" || route.path == "/v1/explain";
    routes.push_back(reads_one_crawl ? with_choice_of_crawl(crawl_, route) : route);
  }
  const auto page = [](const HttpRequest&) { return HttpReply{live_page(), "text/html; charset=utf-8"}; };
  routes.push_back({"GET", "/", page, true});
  routes.insert(routes.end(), crawl_.more_routes.begin(), crawl_.more_routes.end());
  routes.push_back(openapi_route(routes));
  routes.push_back(with_choice_of_crawl(crawl_, poll));
  routes.push_back({"GET", "/dashboard/pages", [this](const HttpRequest& request) {
                      return HttpReply{page_list(crawl_, request.parameter("search").value_or(""))};
                    }});
  routes.push_back({"POST", "/dashboard/seeds",
                    [this](const HttpRequest& request) { return add_pasted_seeds(crawl_, request); }});
  server_->serve(std::move(routes));
}

Dashboard::~Dashboard() {
  if (!thread_.joinable()) return;
  crawl_.control.set_state(RunState::failed);
  close();
}

void Dashboard::close() {
  take_sample();
  std::unique_lock lock(mutex_);
  closing_ = true;
  lock.unlock();
  changed_.notify_all();
  thread_.join();
  save_history();
  write_report(host_scan_at_stop);

  if (!server_) return;
  lock.lock();
  changed_.wait_until(lock, SteadyClock::time_point(page_expected_until_),
                      [&] { return page_expected_until_ == SteadyClock::time_point(); });
  lock.unlock();
  server_.reset();
}

void Dashboard::load_history() {
  std::ifstream file(history_file(), std::ios::binary);
  if (!file) return;
  std::string saved(longest_history, '\0');
  saved.resize(file.read(saved.data(), longest_history).gcount());
  try {
    history_ = History(saved);
  } catch (const std::runtime_error& error) {
    const std::string aside = history_file().string() + ".unread";
    std::error_code ignored;
    std::filesystem::rename(history_file(), aside, ignored);
    warn_("The dashboard's history cannot be read, so the charts start empty. It was moved to " + aside +
          ": " + error.what() + '.');
  }
}

void Dashboard::monitor() {
  const auto start = SteadyClock::now();
  auto next_save = start + times_.save;
  auto next_report = start + times_.report;
  auto next_idle_report = start;
  bool idling_is_reported = false;
  while (true) {
    const auto next = start + ((SteadyClock::now() - start) / times_.sample + 1) * times_.sample;
    if (std::unique_lock lock(mutex_); changed_.wait_until(lock, next, [&] { return closing_; })) return;
    const bool idles = take_sample();
    idling_is_reported &= idles;
    hosts_.tidy();
    if (next >= next_save) {
      save_history();
      next_save = next + times_.save;
    }
    // Whoever sees that the work is done looks for its report.
    const bool became_idle = idles && !idling_is_reported && next >= next_idle_report;
    if (became_idle || next >= next_report) {
      write_report(host_scan_while_running);
      idling_is_reported = idles;
      next_idle_report = next + times_.idle_report;
      next_report = next + times_.report;
    }
  }
}

bool Dashboard::take_sample() {
  const std::scoped_lock lock(mutex_);
  const bool idle = crawl_.control.state() == RunState::idle;
  const Progress progress = crawl_.progress();
  Stats stats = progress.stats;
  stats.urls.fetched = progress.counters.urls.fetched;  // with the revisits, which are work too
  // A night of waiting for seeds would squeeze the crawl into a corner of its charts.
  const auto is_unchanged = [&](const Sample& last) {
    return last.fetched == stats.urls.fetched && last.failed == stats.urls.failed &&
           last.queued == stats.urls.queued && last.accepted + last.skipped == stats.links.verdicts.total();
  };
  const bool still_idle = std::exchange(idle_, idle) && idle && is_unchanged(history_.recent().back());
  still_idle ? history_.skip_to(crawl_.frontier.now()) : history_.add(stats, crawl_.frontier.now());
  return still_idle;
}

History Dashboard::history() const {
  const std::scoped_lock lock(mutex_);
  return history_;
}

void Dashboard::save_history() {
  write(history_file(), [&] { return boost::json::serialize(history().to_json()); });
}

void Dashboard::write_report(std::chrono::milliseconds time_limit) {
  write(CrawlFolder{crawl_.folder}.report(), [&] { return page_with(figures_with_hosts(time_limit)); });
}

std::string Dashboard::figures_with_hosts(std::chrono::milliseconds time_limit) const {
  const HostPage hosts = busiest_hosts(crawl_.hosts(), hosts_in_report, time_limit);
  return page_figures(crawl_, history(), &hosts);
}

void Dashboard::write(const std::filesystem::path& path, const std::function<std::string()>& content) {
  try {
    replace_file(path, content());
  } catch (const std::exception& error) {
    if (!std::exchange(warned_, true)) warn_("Cannot write " + path.string() + ": " + error.what());
  }
}

HttpReply Dashboard::answer_page_poll(const HttpRequest& request) {
  // A page that hears of the end will get no further answer, so this one has to be final.
  std::unique_lock lock(mutex_);
  if (has_ended(crawl_.control.state()) && crawl_.kind != RunKind::client_queues)
    changed_.wait(lock, [&] { return closing_; });
  const bool last = closing_;
  page_expected_until_ = last ? SteadyClock::time_point() : SteadyClock::now() + longest_gap_between_polls;
  lock.unlock();
  changed_.notify_all();
  return {last ? figures_with_hosts(host_scan_at_stop)
               : page_figures(crawl_, history(), nullptr, request.parameter("filters").value_or(""))};
}

}  // namespace seine
