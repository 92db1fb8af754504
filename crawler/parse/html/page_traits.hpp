// What a page's markup tells of whether a browser would show more.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace seine::html {

struct PageTraits {
  struct Text {
    std::uint64_t hash;
    std::size_t bytes;  // without white space
  };

  bool has_scripts = false;
  std::size_t anchors = 0;
  std::vector<Text> texts;     // each run between two tags that a browser with scripts shows
  std::size_t text_bytes = 0;  // of them all
  // Equal for pages that have the same scripts and the same empty containers, whatever their data is.
  std::uint64_t script_digest = 0;

  static constexpr std::size_t most_anchors_of_shell = 3;
  // A page that has next to nothing until its scripts have run.
  bool is_shell() const { return has_scripts && anchors <= most_anchors_of_shell && text_bytes < 100; }
};

// `text` is a whole page, in an encoding whose markup is ASCII.
PageTraits traits_of(std::string_view text);

}  // namespace seine::html
