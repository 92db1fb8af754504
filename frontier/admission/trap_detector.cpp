#include "frontier/admission/trap_detector.hpp"

#include <algorithm>

namespace seine {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;
// A page with a new pattern is settled. So many of its others are still noted, for the pages to come.
constexpr std::size_t most_noted_patterns = 128;
// A page shows the time, a count of visitors and its own place in a list. Only more than that is content.
constexpr std::size_t least_new_numbers = 5;
// After so many fruitless pages in a row the path counts as a cycle, though TrapState::families is too
// short to show it.
constexpr std::uint32_t longest_cycle = 8;
constexpr std::size_t first_bytes = 6 << 10;
constexpr std::uint32_t few_variants = 100;
constexpr std::uint32_t endless = UINT32_MAX;  // in place of a family's count

// Its host, but with five labels at most: a name can grow without end as a path can.
std::string_view short_host_of(UrlView page) {
  std::string_view host = page.authority();
  for (auto dots = std::ranges::count(host, '.'); dots >= 5; --dots) host.remove_prefix(host.find('.') + 1);
  return host;
}

}  // namespace

void TrapDetector::judge(UrlView page, const TrapState& trap_state, const ContentReader& content,
                         std::span<Link> links) {
  if (limit_ == 0 || (links.empty() && trap_state.fruitless == 0)) return;
  const std::uint64_t host = fingerprint_(short_host_of(page)).low;
  const std::vector<Family> classified = classify_links(host, page, links);
  // After a restart everything looks new, so the first page of a fruitless chain only fills the tables.
  const bool resumes = trap_state.fruitless > 1 && trap_state.families[0] == trap_state.families[1] &&
                       !count_of(trap_state.families[0]);
  if (resumes && content) has_new_content(host, content(SIZE_MAX));
  const bool yields = !resumes && (std::ranges::any_of(classified, &Family::is_new) ||
                                   (content && has_new_content(host, content)));

  TrapState behind;
  if (yields) {
    for (Link& link : links) link.is_set_aside = false;
    for (const std::uint32_t family : trap_state.families) {
      if (family != 0 && count_of(family) != endless) set_count(family, 0);
    }
  } else {
    behind = trap_state;
    behind.fruitless = count_fruitless(trap_state);
  }
  const bool in_cycle =
      behind.fruitless >= longest_cycle || std::ranges::any_of(classified, [&](const Family& link) {
        return std::ranges::count(behind.families, link.family) > 0;
      });
  for (std::size_t i = 0; i < classified.size(); ++i) {
    if (yields && (classified[i].step != Step::session || classified[i].is_new)) continue;
    TrapState& next = *links[i].trap_state;
    next.fruitless = behind.fruitless + 1;
    next.families[0] = classified[i].family;
    std::copy(behind.families.begin(), behind.families.end() - 1, next.families.begin() + 1);
    const bool too_far = goes_too_far(classified[i], behind, next, static_cast<bool>(content));
    links[i].is_set_aside |= too_far && (in_cycle || count_of(classified[i].family) == endless);
    next.depth_first = next.variants > 0 && (classified[i].step == Step::session || has_many_variants(host));
  }
}

// Counts one more. A few do no harm, and are not worth giving up the order of the crawl for.
bool TrapDetector::has_many_variants(std::uint64_t host) {
  const auto all = static_cast<std::uint32_t>(host) | 1U << 31;
  const std::uint32_t count = count_of(all).value_or(0);
  if (count < few_variants) set_count(all, count + 1);
  return count >= few_variants;
}

// Stops early once a link is new, unless a session's id has to be looked for.
std::vector<TrapDetector::Family> TrapDetector::classify_links(std::uint64_t host, UrlView page,
                                                               std::span<const Link> links) {
  LinkPatterns patterns(page);
  for (const Link& link : links) patterns.observe(link.url);
  std::vector<Family> classified;
  bool any_new = false;
  for (const Link& link : links) {
    if (any_new && classified.size() >= most_noted_patterns && !patterns.has_shared_values()) break;
    const LinkPattern pattern = patterns.of(link.url);
    const auto family = static_cast<std::uint32_t>(fingerprint_(pattern.family).low ^ host) | 1U << 31;
    classified.push_back(
        {family, pattern.step, is_new(host, fingerprint_(pattern.text).low) && !link.is_set_aside});
    any_new |= classified.back().is_new;
  }
  return classified;
}

// Counts a fruitless page. Returns how many lie before it on its way, since its family last brought anything.
std::uint32_t TrapDetector::count_fruitless(const TrapState& page) {
  if (page.fruitless == 0) return 0;
  const std::uint32_t family = page.families[0];
  const std::uint32_t before = count_of(family).value_or(family == page.families[1] ? page.fruitless - 1 : 0);
  if (before == endless) return page.fruitless;
  set_count(family, before + 1);
  return std::min(page.fruitless, before + 1);
}

bool TrapDetector::goes_too_far(const Family& link, const TrapState& page, TrapState& next,
                                bool content_is_known) {
  // Filters in a path are added and replaced by turns.
  const bool is_variant = link.step == Step::variant || link.step == Step::session ||
                          (link.step == Step::words && page.variants > 0);
  const std::uint64_t limit = limit_for(link.step, content_is_known);
  if (!is_variant) return count_of(link.family).value_or(0) >= limit;
  next.variants = page.variants + 1;
  if (next.variants > limit) set_count(link.family, endless);
  return count_of(link.family) == endless;
}

bool TrapDetector::is_new(std::uint64_t host, std::uint64_t feature) {
  const std::uint64_t hash = feature ^ host;
  const auto tag = static_cast<std::uint32_t>(hash >> 32) | 1;
  std::atomic<std::uint32_t>& again = met_again_[hash % met_again_.size()];
  if (again.load(relaxed) == tag) return false;
  if (met_once_[hash % met_once_.size()].exchange(tag, relaxed) != tag) return true;
  again.store(tag, relaxed);
  return false;
}

// Most pages say something new near their start, and the rest need not be read.
bool TrapDetector::has_new_content(std::uint64_t host, const ContentReader& read) {
  const auto is_new_phrase = [&](std::uint64_t phrase) { return is_new(host, phrase); };
  return std::ranges::count_if(read(first_bytes).phrases, is_new_phrase) > 0 ||
         has_new_content(host, read(SIZE_MAX));
}

bool TrapDetector::has_new_content(std::uint64_t host, const Content& content) {
  const auto count_new = [&](const std::vector<std::uint64_t>& features) -> std::size_t {
    return std::ranges::count_if(features, [&](std::uint64_t feature) { return is_new(host, feature); });
  };
  const std::size_t phrases = count_new(content.phrases);
  return std::max(count_new(content.numbers), count_new(content.rows)) >= least_new_numbers || phrases > 0;
}

std::optional<std::uint32_t> TrapDetector::count_of(std::uint32_t family) const {
  const std::uint64_t slot = counts_[family % counts_.size()].load(relaxed);
  return slot >> 32 == family ? std::optional(static_cast<std::uint32_t>(slot)) : std::nullopt;
}

void TrapDetector::set_count(std::uint32_t family, std::uint32_t count) {
  counts_[family % counts_.size()].store(std::uint64_t{family} << 32 | count, relaxed);
}

// A list or an archive may have a long gap, which is worth crossing. Where the client shows no content, each
// page of a chain may have some, so only a URL that feeds on itself is stopped early.
std::uint64_t TrapDetector::limit_for(Step step, bool content_is_known) const {
  const std::uint64_t limit = limit_;
  if (step == Step::words || step == Step::variant || (step == Step::session && content_is_known))
    return (limit + 9) / 10;
  if (content_is_known) return limit;
  return step == Step::date || step == Step::session ? 10 * limit : 1000 * limit;
}

}  // namespace seine
