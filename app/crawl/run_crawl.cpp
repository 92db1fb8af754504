#include "app/crawl/run_crawl.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <sstream>
#include <thread>

#include "app/crawl/access.hpp"
#include "app/crawl/final_report.hpp"
#include "app/crawl/rescan.hpp"
#include "app/crawl/seed_intake.hpp"
#include "app/crawl/status_line.hpp"
#include "app/crawl/steering_requests.hpp"
#include "app/settings/flags.hpp"
#include "app/settings/saved_settings.hpp"
#include "base/quantities.hpp"
#include "crawler/archiver.hpp"
#include "crawler/fetch/curl_fetcher.hpp"
#include "crawler/link_sink.hpp"
#include "crawler/render/browser_process.hpp"
#include "crawler/renderer.hpp"
#include "crawler/seeds/seed_reader.hpp"
#include "frontier/model/fault_policy.hpp"
#include "frontier/partition/requeue.hpp"
#include "server/dashboard/dashboard.hpp"
#include "server/stats/stats_text.hpp"
#include "storage/rocks_store.hpp"

namespace seine {
namespace {

using namespace std::chrono_literals;
using SteadyClock = std::chrono::steady_clock;

constexpr auto watch_interval = 100ms;
constexpr auto patience_of_a_check = 15s;
constexpr auto grace_for_transfers = 3s;
constexpr auto grace_for_a_nodes_transfers = 1s;  // the other nodes wait for its partitions

std::string folder_name_for(UrlView seed) {
  std::string name(seed.authority());
  std::erase_if(name, [](char c) { return c == '[' || c == ']'; });
  std::replace(name.begin(), name.end(), ':', '_');
  return name.starts_with('.') || name.starts_with('-') ? '_' + name : name;
}

bool is_worth_retrying(const UrlRecord& url) {
  return url.state != UrlState::fetched || url.status == 401 || url.status == 403 ||
         fault_of_status(url.status) != Fault::none;
}

class Run {
 public:
  Run(CrawlSettings settings, Console& console) : settings_(std::move(settings)), console_(console) {}

  EndedRun run() {
    stop_at_once_on_signal(settings_.log_format == LogFormat::text && !settings_.is_check);
    prepare();
    if (Partition* partition = crawl_->frontier().single_partition()) {
      rescanner_.emplace(partition->state(), crawl_->folder(), page_reader_).scan_all_if_needed(console_);
      requeue_earlier_pages(*partition);
      crawl_->frontier().sync();  // after a crash, an archived page is taken up only if the store leads to it
    }
    steerer_->start();
    stop_gently_on_signal();
    const Ending ending = crawl();
    crawl_->close();
    const Duration took = idle_since_.value_or(elapsed());
    dashboard_->close();
    console_.clear_status();
    return {ending, took, crawl_->frontier().reader().progress(), crawl_->folder(), saved_->paused()};
  }

  const CrawlSettings& settings() const { return settings_; }

 private:
  void prepare() {
    // A usage error is reported at once, however long the first seed takes to come.
    if (!settings_.dir.empty()) complete_settings(settings_.dir);
    SeedIntake seeds(settings_, console_, [this](const SeedIntake& so_far) -> OpenCrawl& {
      if (!crawl_)
        open(settings_.dir.empty() ? folder_name_for(UrlView(so_far.first_seed())) : settings_.dir, so_far);
      saved_->keep_need_of_passwords(so_far.credentials());
      return *crawl_;
    });
    seeds.take_all();
    if (!crawl_) open(folder_without_seeds(), seeds);

    FetchOptions& fetching = settings_.crawler.fetching;
    settings_.crawler.reading.archive = crawl_->folder().archive();
    settings_.crawler.reading.archive_id = crawl_->archive_id();
    fetching.body_folder = crawl_->folder().path;
    fetching.disk = &crawl_->disk().budget();
    fetching.cookie_store = &crawl_->cookies();
    fetching.has_seed_at = [&frontier = crawl_->frontier()](UrlView url) {
      return frontier.router().has_seed_at(url);
    };
    require_passwords(seeds);
    print_credential_scope();
    fetching.credentials.insert(fetching.credentials.end(), seeds.credentials().begin(),
                                seeds.credentials().end());
  }

  void complete_settings(const std::string& dir) {
    saved_.emplace(CrawlFolder{dir}, settings_);
    check_merged_flags(settings_);
    if (saved_->paused() && !settings_.listen) {
      throw UsageError("the crawl in " + printable(dir) +
                       " is paused. Add --resume to resume it, or --listen PORT to open it paused");
    }
    // Before the directory is made, so that a port that is taken leaves none behind.
    if (settings_.listen)
      server_ = std::make_unique<HttpServer>(*settings_.listen, settings_.token, HttpLimits(),
                                             tls_identity(settings_));
    FetchOptions& fetching = settings_.crawler.fetching;
    fetching.keep_all_bodies = settings_.archive;
    if (std::string& host = settings_.access.auth_host; !host.empty()) host = typed_url(host);
    credential_lines_ = apply_access(settings_.access, fetching);
    choose_connections(settings_.crawler);
    if (settings_.render.mode != RenderMode::off) start_browser();
  }

  void start_browser() try {
    constexpr std::size_t most_usual_tabs = 16;
    RenderOptions& options = settings_.render;
    CrawlerOptions& crawler = settings_.crawler;
    crawler.waiting_threads =
        options.tabs > 0 ? options.tabs : std::min(2 * crawler.threads, most_usual_tabs);
    options.assets = crawler.reading.assets && !settings_.is_check;
    options.max_dom = crawler.fetching.max_body;
    if (settings_.continuous) options.cache_lifetime = revisit_bounds(settings_).least;
    // Of another site's page, a check needs only the status.
    if (settings_.is_check)
      options.is_wanted = [&crawler](UrlView url) { return crawler.fetching.has_seed_at(url); };
    renderer_.emplace(options);
  } catch (const render::BrowserUnavailable& error) {
    throw UsageError(std::string("--render: ") + error.what());
  }

  void choose_connections(CrawlerOptions& crawler) const {
    crawler.adapts_connections = crawler.connections == 0;
    const std::size_t needed =
        crawler.adapts_connections ? CrawlerOptions::usual_connections : crawler.connections;
    crawler.connections = transfers_that_fit(
        crawler.adapts_connections ? std::max(needed, transfers_the_machine_bears(crawler.threads)) : needed);
    if (crawler.connections < needed) {
      console_.warn("The limit on open files allows only " + show_counted(crawler.connections, "connection") +
                    ". Raise it with ulimit -n.");
    }
  }

  // --user stands in for a seed's password on its host.
  void require_passwords(const SeedIntake& seeds) const {
    std::vector<Credentials> given = seeds.credentials();
    if (!settings_.access.user.empty()) given.push_back(settings_.crawler.fetching.credentials.front());
    saved_->require_passwords(given);
  }

  void print_credential_scope() {
    const FetchOptions& fetching = settings_.crawler.fetching;
    for (const Credentials& given : fetching.credentials)
      console_.info("Credentials are sent only to " + given.host +
                    (given.https_only ? ", over https." : "."));
    for (const std::string& line : fetching.seed_headers)
      console_.info("The header " + line.substr(0, line.find(':')) + " is sent only to the seeds' hosts.");
  }

  const std::string& folder_without_seeds() const {
    if (!saved_) check_merged_flags(settings_);
    if (settings_.cluster.redis) return settings_.dir.empty() ? settings_.cluster.name : settings_.dir;
    const CrawlFolder folder{settings_.dir};
    if (!settings_.dir.empty() && !settings_.stay && !has_rocks_store(folder.state()) &&
        std::filesystem::exists(folder.log()) && !NodeFile::read(folder)) {
      throw UsageError(printable(settings_.dir + " has no state/. Run `seine repair " + settings_.dir +
                                 "` to rebuild it from the archive and the log"));
    }
    if (settings_.dir.empty())
      throw UsageError("nothing to crawl. Specify a URL, --seeds FILE, or the --dir of an earlier crawl");
    if (!settings_.stay && !has_rocks_store(folder.state()) && !NodeFile::read(folder))
      throw UsageError("there is no crawl to resume in " + printable(settings_.dir) +
                       ". To start one, add a URL or --seeds FILE");
    return settings_.dir;
  }

  void open(const std::string& dir, const SeedIntake& seeds) {
    if (!saved_) complete_settings(dir);
    if (!credential_lines_.empty()) {
      const std::string owner = saved_->choose_auth_host(settings_.access.auth_host, seeds.first_seed());
      settings_.crawler.fetching.credentials.push_back(credentials_for(UrlView(owner), credential_lines_));
    }
    // A list's passwords are known only once it is read, into the open crawl.
    if (settings_.seed_lists.empty()) require_passwords(seeds);

    crawl_.emplace(CrawlFolder{dir}, settings_, console_);
    if (saved_->robots_token_has_changed()) requeue_disallowed_urls();
    const Stats stats = crawl_->stats();
    if (!settings_.is_check)
      console_.info(stats.links.verdicts.total() == 0
                        ? "Crawling into the directory " + dir
                        : fmt::format("Resuming the crawl in {}: {} fetched, {} queued", dir,
                                      show_count(stats.urls.fetched), show_count(stats.urls.queued)));
    saved_->save(console_);
    control_.persist_pauses(saved_->paused(), [this](bool paused) { saved_->keep_pause(paused); });
    if (const auto& redis = settings_.cluster.redis)
      console_.info("This is a node of the crawl " + settings_.cluster.name + " on " + redis->url() +
                    ". The statistics cover all nodes.");
    if (server_) console_.info("The dashboard is at " + server_->url());
    if (saved_->paused())
      console_.warn(
          "The crawl is paused. Resume it on the dashboard, with POST /v1/resume, or by restarting with "
          "--resume.");
    LiveCrawl served = live();
    served.more_routes = steerer_.emplace(*crawl_, settings_, control_, console_).routes();
    dashboard_.emplace(std::move(served), std::move(server_),
                       [this](const std::string& why) { console_.warn(why); });
  }

  // robots.txt may allow this crawler what it forbade the last. It is durable before the settings are, so
  // that a run that follows a crash in between does the rest.
  void requeue_disallowed_urls() {
    Partition* partition = crawl_->frontier().single_partition();
    if (partition == nullptr || crawl_->stats().urls.dropped() == 0) return;
    requeue_if(
        partition->state(), [](const UrlRecord& url) { return url.fault == Fault::robots; },
        Revisit::forgotten);
    crawl_->frontier().sync();
  }

  LiveCrawl live() {
    return crawl_->live(control_, settings_, settings_.is_demo ? RunKind::demo : RunKind::crawl);
  }

  void requeue_earlier_pages(Partition& partition) {
    offer_stray_redirects(partition.state());
    // Whoever runs a crawl again that got nowhere has fixed the cause.
    if (const Stats stats = crawl_->stats();
        stats.statuses[2] + stats.statuses[3] == 0 &&
        stats.urls.fetched + stats.urls.failed + stats.urls.dropped() > 0) {
      requeue_if(partition.state(), is_worth_retrying, Revisit::forgotten);
    }
    if (!settings_.recrawl_after) return;
    const Time oldest_kept = crawl_->frontier().now() - *settings_.recrawl_after;
    const std::uint64_t count = requeue_if(
        partition.state(), [&](const UrlRecord& record) { return record.time < oldest_kept; },
        Revisit::if_changed);
    console_.info("Revisiting " + show_counted(count, "URL") + '.');
  }

  Ending crawl() try {
    const FetchOptions& fetching = settings_.crawler.fetching;
    WorkingProxies proxies{};
    const auto make_fetcher = [&](EventLoop& loop, std::size_t open_connections, Fetcher::Done done) {
      std::unique_ptr<Fetcher> network = make_curl_fetcher(loop, fetching, open_connections, proxies, done);
      const auto& wrap = settings_.check.wrap_fetcher;
      return wrap ? wrap(std::move(network), std::move(done)) : std::move(network);
    };
    const Archiver archiver(crawl_->archive(), fetching, crawl_->archive_id());
    std::vector<const PageProcessor*> processors = {&page_reader_};
    if (settings_.archive) processors.insert(processors.begin(), &archiver);
    if (renderer_) processors.insert(processors.begin(), &*renderer_);
    FrontierSink sink(crawl_->frontier());
    Crawler crawler(crawl_->frontier(), settings_.crawler, {make_fetcher, processors, sink});

    control_.set_state(working_state());
    const RunControl::PauseHook pause_hook(control_, [&](bool hold) { crawler.pause(hold); });
    StatusLine status(console_, crawl_->frontier().reader().progress().counters.urls.fetched);
    const auto out_of_time = [&] {
      return (settings_.max_time && elapsed() >= *settings_.max_time) ||
             (settings_.is_check && has_stalled());
    };
    while (!stop_requested() && !out_of_time()) {
      const bool finished = crawler.wait_until_finished(watch_interval);
      if (rescanner_) rescan(crawler);
      if (settings_.continuous && !finished) note_revisits();
      const bool is_idle = finished && try_idle_or_end(settings_.stay);
      if (is_idle && !settings_.stay) return Ending::finished;
      if (!is_idle) control_.set_state(working_state());
      note_idle(is_idle);
      if (finished) std::this_thread::sleep_for(watch_interval);
      if (console_.status_due(60s)) status.show(live().run_status());
    }
    if (idle_since_ && try_idle_or_end(false)) return Ending::finished;
    idle_since_.reset();
    const bool interrupted = stop_requested();
    crawl_->frontier().expect_close();
    control_.set_state(interrupted ? RunState::interrupted : RunState::stopped);
    crawler.wait_until_idle(settings_.cluster.redis ? grace_for_a_nodes_transfers : grace_for_transfers);
    return interrupted ? Ending::interrupted : Ending::out_of_time;
  } catch (const ProxyFailure&) {
    control_.set_state(RunState::failed);
    crawl_->close();
    throw;
  }

  // A crawl waits for a host as long as that asks it to, but someone is waiting for a check.
  bool has_stalled() {
    const UrlStats urls = crawl_->stats().urls;
    const std::uint64_t settled = urls.fetched + urls.failed + urls.dropped();
    if (std::exchange(settled_, settled) != settled || crawl_->frontier().lease(0).any_out)
      last_work_ = elapsed();
    const PolitenessOptions& politeness = settings_.frontier.politeness;
    Duration longest_delay = std::max(politeness.delay, politeness.retry_wait);
    for (const auto& host : politeness.host_delays) longest_delay = std::max(longest_delay, host.second);
    return elapsed() - last_work_ > patience_of_a_check + longest_delay;
  }

  void rescan(Crawler& crawler) {
    if (rescanner_->is_due()) {
      // It counts all links anew, so none may come meanwhile.
      control_.set_state(RunState::starting);
      while (!crawler.wait_until_idle(watch_interval)) {
        if (stop_requested()) return;
      }
      rescanner_->scan_all_if_needed(console_);
      control_.set_state(working_state());
    }
    rescanner_->scan_shallower_pages();
  }

  // Such a crawl has no final report, where a seed that led nowhere would show.
  void note_revisits() {
    if (told_of_revisits_) return;
    const Progress progress = crawl_->frontier().reader().progress();
    const UrlStats& urls = progress.stats.urls;
    if (urls.queued + urls.in_flight > 0 || progress.stats.links.verdicts.total() == 0) return;
    told_of_revisits_ = true;
    const RevisitBounds bounds = revisit_bounds(settings_);
    console_.info("Every known URL has been visited. Each comes due again after " +
                  show_duration(bounds.least) + " to " + show_duration(bounds.most) +
                  ", until you press Ctrl-C.");
    std::istringstream problems(seed_problems_text(progress));
    for (std::string line; std::getline(problems, line);) console_.warn(line);
  }

  RunState working_state() { return crawl_->disk().low() ? RunState::disk_low : RunState::running; }

  // It asks the frontier once more, since the crawler may not have heard of a new seed.
  bool try_idle_or_end(bool stay) {
    return control_.try_idle_or_end([&]() -> std::optional<RunState> {
      if (!crawl_->frontier().lease(0).finished || (rescanner_ && rescanner_->is_due())) return {};
      if (stay) return crawl_->disk().low() ? RunState::disk_low : RunState::idle;
      return crawl_->stats().urls.queued == 0 && !settings_.continuous ? RunState::finished
                                                                       : RunState::stopped;
    });
  }

  void note_idle(bool idle) {
    if (idle == idle_since_.has_value()) return;
    idle_since_ = idle ? std::optional(elapsed()) : std::nullopt;
    if (!idle) return;
    const Stats stats = crawl_->stats();
    console_.info((stats.urls.queued == 0
                       ? "Nothing is left to fetch"
                       : "The crawl has reached " + spent_budget(settings_.frontier.budgets, stats) +
                             ", with " + show_counted(stats.urls.queued, "URL") + " queued") +
                  ". The dashboard stays open for new seeds until you press Ctrl-C.");
  }

  Duration elapsed() const { return std::chrono::duration_cast<Duration>(SteadyClock::now() - start_); }

  const SteadyClock::time_point start_ = SteadyClock::now();
  CrawlSettings settings_;
  const PageReader page_reader_{settings_.crawler.reading, settings_.crawler.fetching};
  Console& console_;
  std::optional<SavedSettings> saved_;  // once the directory is known
  std::vector<std::string> credential_lines_;
  RunControl control_;
  std::unique_ptr<HttpServer> server_;  // until the dashboard takes it
  std::optional<OpenCrawl> crawl_;
  std::optional<Renderer> renderer_;
  std::optional<Rescanner> rescanner_;  // not in a cluster
  std::optional<Steerer> steerer_;
  std::optional<Dashboard> dashboard_;
  std::optional<Duration> idle_since_;  // with --stay
  bool told_of_revisits_ = false;
  std::uint64_t settled_ = 0;  // these two for `has_stalled`
  Duration last_work_{};
};

}  // namespace

ExitStatus run_crawl(const CrawlSettings& settings) {
  return with_console(settings.quiet, settings.log_format, [&](Console& console) {
    Run run(settings, console);
    const EndedRun ended = run.run();
    return sum_up(ended, run.settings(), console);
  });
}

bool crawl_for_check(const CrawlSettings& settings) {
  Console console(settings.quiet);
  const Ending ending = Run(settings, console).run().ending;
  stop_at_once_on_signal(false);
  return ending != Ending::interrupted;
}

}  // namespace seine
