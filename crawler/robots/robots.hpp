// robots.txt, as RFC 9309 has it, with Crawl-delay and Sitemap. docs/reference/robots.md gives the rules in
// prose.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "crawler/robots/product_token.hpp"

namespace seine {

// Section 2.5 asks for at least 500 KiB.
constexpr std::size_t max_robots_bytes = 512 << 10;
// A longer Crawl-delay counts as this.
constexpr std::chrono::hours max_robots_delay{24};

struct RobotsFile {
  // The rules that bind the agent, for `check_robots`. Empty: all is allowed.
  // One a line, "+" (allow) or "-" and then the pattern, in the order in which they take precedence.
  // Crawls keep this text on disk, so its form is part of the store's format.
  std::string rules;
  std::optional<std::chrono::microseconds> crawl_delay;
  // As written, so perhaps relative; each once.
  std::vector<std::string> sitemaps;
};

// Never fails: what is not understood is passed over. Of `agent` only the leading token counts, "mybot" of
// "mybot/1.0". Where no group names it, those of `fallback` bind it, or else those of "*".
// A file of `max_robots_bytes` or more is cut there, and the line that is cut is dropped.
RobotsFile parse_robots(std::string_view bytes, std::string_view agent,
                        std::string_view fallback = program_token);

// The value of an Allow or Disallow line as `rules` holds it. Its wildcards and its closing "$" stay bare.
std::string normalize_pattern(std::string_view written);

struct RobotsVerdict {
  bool allowed = true;
  // "Disallow: /private/", in ASCII. Empty where no rule matches.
  std::string rule;
};

// `target` is the path and query of a canonical URL. The work is bounded: where wildcards would search
// more than `max_robots_search` bytes for one target, it is disallowed, and `rule` says so.
RobotsVerdict check_robots(std::string_view rules, std::string_view target);

constexpr std::size_t max_robots_search = 8 << 20;

}  // namespace seine
