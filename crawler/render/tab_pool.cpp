#include "crawler/render/tab_pool.hpp"

#include "base/ascii.hpp"
#include "base/quantities.hpp"

namespace seine::render {
namespace {

// Garbage makes an older tab larger and slower. With 100, four tabs take a third more memory.
constexpr std::size_t pages_per_tab = 25;
constexpr std::size_t tabs_per_browser = 24;

}  // namespace

TabPool::TabPool(const RenderOptions& options) : options_(options), program_(find_browser(options.browser)) {
  const std::shared_ptr<Browser> browser = browser_for_new_tab();
  try {
    idle_.push_back({std::make_unique<Tab>(browser)});
  } catch (const TabLost&) {
    const std::string errors = printable(ascii::trim(browser->last_errors()));
    throw BrowserUnavailable(printable(program_) + " did not start as a browser" +
                             (errors.empty() ? "" : ". It said: " + errors));
  }
}

TabPool::OpenTab TabPool::acquire(std::string_view site, bool must_be_new) {
  std::list<OpenTab> taken;  // closed outside the lock
  {
    const std::scoped_lock lock(mutex_);
    auto found = std::ranges::find(idle_, site, &OpenTab::site);
    // Otherwise the oldest makes room for a new one.
    if (found == idle_.end()) found = idle_.begin();
    if (found != idle_.end()) taken.splice(taken.end(), idle_, found);
  }
  if (!taken.empty() && !must_be_new) {
    OpenTab& open = taken.front();
    // It has its own copy of the scripts.
    const bool is_stale =
        options_.cache_lifetime && SteadyClock::now() - open.opened > *options_.cache_lifetime;
    if (open.pages == 0) open.site = site;
    if (open.site == site && !is_stale && !open.tab->inbox()->is_closed()) return std::move(open);
  }
  taken.clear();
  return {std::make_unique<Tab>(browser_for_new_tab()), std::string(site)};
}

void TabPool::release(OpenTab open) {
  if (++open.pages == pages_per_tab) return;
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(open));
}

std::shared_ptr<Browser> TabPool::browser_for_new_tab() {
  const std::scoped_lock lock(mutex_);
  if (is_closed_) throw TabLost(TabLost::Cause::browser_gone);
  if (!browser_ || !browser_->is_alive() || tabs_of_browser_ == tabs_per_browser) {
    browser_ = std::make_shared<Browser>(program_, options_);
    tabs_of_browser_ = 0;
    std::erase_if(browsers_, [](const std::weak_ptr<Browser>& browser) { return browser.expired(); });
    browsers_.emplace_back(browser_);
  }
  ++tabs_of_browser_;
  return browser_;
}

void TabPool::close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  for (const std::weak_ptr<Browser>& earlier : browsers_) {
    if (const std::shared_ptr<Browser> browser = earlier.lock()) browser->kill();
  }
}

}  // namespace seine::render
