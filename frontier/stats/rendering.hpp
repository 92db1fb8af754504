// What a browser has done for a page. The order of `fields` and of each enum is the format: add at the end.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace seine {

enum class RenderMode : std::uint8_t { off, automatic, always };
constexpr std::array<std::string_view, 3> render_mode_names = {"never", "auto", "always"};

// Why a page was rendered, or why not.
enum class RenderReason : std::uint8_t {
  none,  // it is no page, or the crawl does not render and has no doubt about it
  // Not rendered.
  shell_left_empty,  // it looks like an empty shell, in a crawl that does not render
  no_scripts,
  no_gain,  // rendering has added nothing to similar pages
  // Rendered.
  always,
  screenshot,
  route,
  shell,
  sample,
  gain,  // rendering has added links or text to similar pages
};
constexpr std::array<std::string_view, 10> render_reason_names = {
    "none",  "shell_left_empty", "no_scripts", "no_gain", "always", "screenshot", "route",
    "shell", "sample",           "gain"};

constexpr std::string_view name_of(RenderMode mode) {
  return render_mode_names[static_cast<std::size_t>(mode)];
}
constexpr std::string_view name_of(RenderReason reason) {
  return render_reason_names[static_cast<std::size_t>(reason)];
}
constexpr bool is_rendered(RenderReason reason) { return reason >= RenderReason::always; }

struct Rendering {
  RenderReason reason = RenderReason::none;
  std::uint32_t links = 0;    // different URLs that the DOM links, and the response does not
  std::uint32_t refused = 0;  // requests of the page that failed or were not sent
  std::string first_refusal;  // its URL and the cause
  bool scroll_limit = false;  // the page went on below the last screen that was looked at
  std::string problem;        // why it is not whole, in words
  bool may_pass = false;      // that problem, so that the page is worth another try
  bool stayed_empty = false;  // it is a shell, and its scripts have added nothing

  static constexpr bool defaults_to_zeros = true;
  bool operator==(const Rendering&) const = default;
  void fields(auto& io) {
    io(reason, links, refused, first_refusal, scroll_limit, problem, may_pass, stayed_empty);
  }
};

}  // namespace seine
