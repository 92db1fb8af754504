#pragma once

#include <list>

#include "crawler/render/tab.hpp"

namespace seine::render {

// Keeps tabs open for further pages of their sites, since a new one costs several times as much as a page.
// Tabs and browsers are replaced after a while, so that what they leak does not add up. Safe from any thread.
class TabPool {
 public:
  struct OpenTab {
    std::unique_ptr<Tab> tab;
    std::string site;
    SteadyClock::time_point opened = SteadyClock::now();
    std::size_t pages = 0;
  };

  // Starts the browser, and tries a tab. Throws BrowserUnavailable.
  explicit TabPool(const RenderOptions&);

  // A browser that has died is started again. Throws TabLost and BrowserUnavailable.
  OpenTab acquire(std::string_view site, bool must_be_new);
  // For one that has been reset.
  void release(OpenTab);

  // Ends the browser for good, so that every tab is lost.
  void close();
  bool is_closed() const { return is_closed_; }

 private:
  std::shared_ptr<Browser> browser_for_new_tab();

  const RenderOptions& options_;
  const std::string program_;
  std::atomic<bool> is_closed_ = false;

  std::mutex mutex_;  // guards the rest
  std::shared_ptr<Browser> browser_;
  std::size_t tabs_of_browser_ = 0;
  std::vector<std::weak_ptr<Browser>> browsers_;  // an earlier one lasts as long as its tabs do
  std::list<OpenTab> idle_;                       // the latest last
};

}  // namespace seine::render
