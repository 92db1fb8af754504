// The first line of an input is a path; the rest is a robots.txt.
#include <cstdint>
#include <cstdlib>

#include "base/ascii.hpp"
#include "crawler/robots/robots.hpp"
#include "frontier/url/canonical.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace seine;
  std::string_view input(reinterpret_cast<const char*>(data), size);
  const auto url = canonical_url(std::string("http://host/").append(ascii::take_until(input, '\n')));
  const RobotsFile file = parse_robots(input, "seine");

  const auto is_plain = [](char c) { return c == '\n' || (c > ' ' && c < 0x7F); };
  if (!std::all_of(file.rules.begin(), file.rules.end(), is_plain)) std::abort();
  if (file.crawl_delay && (file.crawl_delay->count() < 0 || *file.crawl_delay > max_robots_delay))
    std::abort();
  if (!url) return 0;

  const std::string target(UrlView(*url).target());
  const RobotsVerdict verdict = check_robots(file.rules, target);
  if (!verdict.allowed && verdict.rule.empty()) std::abort();
  // A rule that quotes a target forbids it.
  const std::string own_rule = parse_robots("User-agent: *\nDisallow: " + target + "$", "seine").rules;
  if (target != "/robots.txt" && check_robots(own_rule, target).allowed) std::abort();
  return 0;
}
