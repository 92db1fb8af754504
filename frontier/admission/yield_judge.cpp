#include "frontier/admission/yield_judge.hpp"

#include <algorithm>

namespace seine {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;
// A page with a new pattern is settled. So many of its others are still noted, for the pages to come.
constexpr std::size_t most_noted_patterns = 128;
// A page shows the time, a count of visitors and its own place in a list. Only more than that is content.
constexpr std::size_t least_new_numbers = 5;
// After so many fruitless pages in a row the way is taken for a circle, though the trail is too short to show
// it.
constexpr std::uint32_t longest_circle = 8;

// Its host, but with five labels at most: a name can grow without end as a path can.
std::string_view site_of(UrlView page) {
  std::string_view host = page.authority();
  for (auto dots = std::ranges::count(host, '.'); dots >= 5; --dots) host.remove_prefix(host.find('.') + 1);
  return host;
}

}  // namespace

void YieldJudge::judge(UrlView page, const Trail& trail, const ContentReader& content,
                       std::span<Link> links) {
  if (limit_ == 0 || (links.empty() && trail.fruitless == 0)) return;
  const std::uint64_t host = fingerprint_(site_of(page)).low;
  LinkPatterns patterns(page);
  for (const Link& link : links) patterns.survey(link.url);

  bool yields = false;
  std::vector<std::pair<std::uint32_t, Step>> families;
  for (std::size_t i = 0; i < links.size() && !(yields && i >= most_noted_patterns); ++i) {
    const LinkPattern pattern = patterns.of(links[i].url);
    yields |= is_new(host, fingerprint_(pattern.text).low);
    if (!yields) families.emplace_back((fingerprint_(pattern.family).low ^ host) | 1U << 31, pattern.step);
  }
  if (yields || (content && has_new_content(host, content()))) {
    for (const std::uint32_t family : trail.families) {
      if (count_of(family) > 0) set_count(family, 0);
    }
    return;
  }

  if (trail.fruitless > 0) set_count(trail.families[0], count_of(trail.families[0]) + 1);
  const bool in_circle = trail.fruitless >= longest_circle || std::ranges::any_of(families, [&](auto family) {
                           return std::ranges::count(trail.families, family.first) > 0;
                         });
  for (std::size_t i = 0; i < links.size(); ++i) {
    const auto [family, step] = families[i];
    Trail& next = *links[i].trail;
    next.fruitless = trail.fruitless + 1;
    next.families[0] = family;
    std::copy(trail.families.begin(), trail.families.end() - 1, next.families.begin() + 1);
    links[i].is_set_aside = in_circle && count_of(family) >= limit_for(step, static_cast<bool>(content));
  }
}

bool YieldJudge::is_new(std::uint64_t host, std::uint64_t feature) {
  const std::uint64_t hash = feature ^ host;
  const auto tag = static_cast<std::uint32_t>(hash >> 32) | 1;
  std::atomic<std::uint32_t>& again = met_again_[hash % met_again_.size()];
  if (again.load(relaxed) == tag) return false;
  if (met_once_[hash % met_once_.size()].exchange(tag, relaxed) != tag) return true;
  again.store(tag, relaxed);
  return false;
}

bool YieldJudge::has_new_content(std::uint64_t host, const Content& content) {
  const auto count_new = [&](const std::vector<std::uint64_t>& features) -> std::size_t {
    return std::ranges::count_if(features, [&](std::uint64_t feature) { return is_new(host, feature); });
  };
  const std::size_t phrases = count_new(content.phrases);
  return std::max(count_new(content.numbers), count_new(content.rows)) >= least_new_numbers || phrases > 0;
}

std::uint32_t YieldJudge::count_of(std::uint32_t family) const {
  const std::uint64_t slot = counts_[family % counts_.size()].load(relaxed);
  return slot >> 32 == family ? static_cast<std::uint32_t>(slot) : 0;
}

void YieldJudge::set_count(std::uint32_t family, std::uint32_t count) {
  counts_[family % counts_.size()].store(std::uint64_t{family} << 32 | count, relaxed);
}

// A list or an archive may have a long gap, which is worth crossing. Where the client shows no content, each
// page of a chain may have some, so only a URL that feeds on itself is stopped early.
std::uint64_t YieldJudge::limit_for(Step step, bool content_is_known) const {
  const std::uint64_t limit = limit_;
  if (step == Step::words || (step == Step::token && content_is_known)) return (limit + 9) / 10;
  if (content_is_known) return limit;
  return step == Step::date ? 10 * limit : 1000 * limit;
}

}  // namespace seine
