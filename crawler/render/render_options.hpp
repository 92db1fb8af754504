#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "base/time.hpp"
#include "frontier/stats/rendering.hpp"
#include "frontier/url/url_view.hpp"

namespace seine {

struct RenderOptions {
  RenderMode mode = RenderMode::off;
  std::string browser;   // a program's name or path; empty for Chromium on the PATH
  std::size_t tabs = 0;  // 0 for two a thread
  bool screenshots = false;
  bool assets = false;  // the pictures and fonts that a page asks for become links

  Duration timeout = std::chrono::seconds(30);  // of a page, without its waits for a host's turn
  std::uint64_t memory = 1 << 30;               // of each of the browser's processes
  std::uint32_t max_scrolls = 50;               // screens
  std::uint64_t max_dom = 32 << 20;
  std::optional<Duration> cache_lifetime;  // of a resource; without one it lasts for the run

  // If set, only these pages are rendered. Called from any thread.
  std::function<bool(UrlView)> is_wanted;
};

}  // namespace seine
