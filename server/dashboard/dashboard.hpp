#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "server/dashboard/history.hpp"
#include "server/http/live_crawl.hpp"
#include "server/http/server.hpp"

namespace seine {

struct DashboardTimes {
  std::chrono::milliseconds sample = std::chrono::seconds(1);
  std::chrono::milliseconds save = std::chrono::seconds(10);
  std::chrono::milliseconds report = std::chrono::minutes(3);
  std::chrono::milliseconds idle_report = std::chrono::seconds(10);  // at most this often
};

// Watches a crawl from a thread of its own: keeps its history, writes its report.html, and answers on
// the server if there is one. A file that it cannot write is a warning, and never ends the crawl.
class Dashboard {
 public:
  using Warn = std::function<void(const std::string&)>;

  // `server` may be null.
  Dashboard(LiveCrawl, std::unique_ptr<HttpServer> server, Warn, DashboardTimes = {});
  // Without `close` the run counts as failed.
  ~Dashboard();

  // Call once the run has ended. Writes both files, and lets a page that is open learn of the end.
  void close();

  // For a server that holds this crawl beside its own.
  const LiveCrawl& crawl() const { return crawl_; }
  const Routes& routes() const { return routes_; }

 private:
  using SteadyClock = std::chrono::steady_clock;

  std::filesystem::path history_file() const { return crawl_.folder / "state" / "history.json"; }
  void serve(const Route& poll);
  void load_history();
  void monitor();
  // True if the crawl idles, with the figures of the sample before.
  bool take_sample();
  History history() const;
  void save_history();
  void write_report(std::chrono::milliseconds time_limit);
  std::string figures_with_hosts(std::chrono::milliseconds time_limit) const;
  void write(const std::filesystem::path&, const std::function<std::string()>& content);
  HttpReply answer_page_poll(const HttpRequest&);

  const LiveCrawl crawl_;
  const Warn warn_;
  const DashboardTimes times_;
  HostIndex hosts_;
  Routes routes_;
  bool warned_ = false;

  mutable std::mutex mutex_;  // guards this block
  std::condition_variable changed_;
  History history_;
  bool idle_ = false;  // at the last sample
  bool closing_ = false;
  SteadyClock::time_point page_expected_until_;

  std::unique_ptr<HttpServer> server_;
  std::thread thread_;
};

}  // namespace seine
