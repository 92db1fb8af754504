#include "crawler/render/render_policy.hpp"

#include <seine/hash.hpp>

#include "base/ascii.hpp"
#include "frontier/url/host_name.hpp"

namespace seine::render {
namespace {

constexpr std::uint32_t first_samples = 3;
// After those, one in 30 pages is a sample, then one in 40, and so on.
constexpr std::uint32_t interval_per_sample = 10;
constexpr std::uint32_t longest_interval = 200;
// A group is rendered until so many pages in a row have gained nothing, for each that has.
constexpr std::uint32_t patience_per_gain = 10;
constexpr std::uint32_t most_patience = 300;
constexpr std::size_t least_text_gained = 100;
// On some hosts every page has a shape or a script of its own. Past this many groups a host's new pages are
// grouped by their scripts alone, and past twice as many they are all one group.
constexpr std::size_t most_groups = 64;

// "/blog/2026/a-title?page=2" and "/blog/2025/another?page=7" have the same one.
std::uint64_t shape_of(UrlView url) {
  std::string_view path = url.path().substr(1);
  std::string shape = std::to_string(std::ranges::count(path, '/')) + (url.query().empty() ? "" : "?");
  const std::string_view first = ascii::take_until(path, '/');
  if (!path.empty()) std::ranges::remove_copy_if(first, std::back_inserter(shape), ascii::is_digit);
  return hash_key(shape).low;
}

}  // namespace

RenderPolicy::Group& RenderPolicy::group_of(UrlView url, const html::PageTraits& traits) {
  const Groups* known = hosts_.find(url.authority());
  Groups& groups = hosts_.put(url.authority(), known != nullptr ? known->size() + 1 : 1);
  const std::uint64_t kind = traits.is_shell() ? 1 : 0;
  const std::uint64_t by_scripts = traits.script_digest * 2 + kind;
  const std::uint64_t by_both = by_scripts ^ shape_of(url);
  if (groups.contains(by_both) || groups.size() < most_groups) return groups[by_both];
  return groups[groups.contains(by_scripts) || groups.size() < 2 * most_groups ? by_scripts : kind];
}

RenderReason RenderPolicy::judge(Group& group, const html::PageTraits& traits) {
  // A shell gets the benefit of the doubt.
  const std::uint32_t gains = group.gains + (traits.is_shell() ? 1 : 0);
  if (group.fruitless < std::min(gains, most_patience / patience_per_gain) * patience_per_gain)
    return traits.is_shell() ? RenderReason::shell : RenderReason::gain;
  if (group.rendered < first_samples ||
      group.skipped >=
          std::min(group.fruitless, longest_interval / interval_per_sample) * interval_per_sample)
    return RenderReason::sample;
  ++group.skipped;
  return RenderReason::no_gain;
}

RenderReason RenderPolicy::suggest(UrlView url, const html::PageTraits& traits) {
  if (!traits.has_scripts) return RenderReason::no_scripts;
  const std::scoped_lock lock(mutex_);
  return judge(group_of(url, traits), traits);
}

RenderReason RenderPolicy::choose(UrlView url, const html::PageTraits& traits) {
  const std::scoped_lock lock(mutex_);
  Group& group = group_of(url, traits);
  const RenderReason reason = judge(group, traits);
  if (is_rendered(reason)) group.skipped = 0;
  return reason;
}

bool RenderPolicy::is_news(UrlView page, std::uint64_t feature) {
  const std::uint64_t hash = hash_key(page.authority(), feature).low;
  const auto mark = static_cast<std::uint32_t>(hash >> 32);
  return std::exchange(added_[hash % added_.size()], mark) != mark;
}

void RenderPolicy::learn(UrlView url, const html::PageTraits& response, const html::PageTraits& dom,
                         const FoundLinks& added) {
  std::unordered_set<std::uint64_t> texts_before;
  for (const auto& text : response.texts) texts_before.insert(text.hash);
  const std::scoped_lock lock(mutex_);
  std::size_t new_text = 0;
  for (const auto& text : dom.texts) {
    if (!texts_before.contains(text.hash) && is_news(url, text.hash)) new_text += text.bytes;
  }
  // A highlighter cuts the same text into other pieces.
  bool has_gained =
      new_text >= least_text_gained && dom.text_bytes >= response.text_bytes + least_text_gained;
  // Adverts and buttons for sharing lead elsewhere.
  for (const auto& link : added) {
    const bool is_own = registered_domain(UrlView(link.url).name()) == registered_domain(url.name());
    has_gained |= is_own && is_news(url, hash_key(link.url).low);
  }
  // Without its DOM a shell would be stored empty.
  has_gained |= response.is_shell() && (added.size() > 0 || dom.text_bytes > response.text_bytes);

  Group& group = group_of(url, response);
  ++group.rendered;
  group.gains += has_gained ? 1 : 0;
  group.fruitless = has_gained ? 0 : group.fruitless + 1;
}

}  // namespace seine::render
