#include "frontier/admission/rules.hpp"

#include <mutex>
#include <numeric>

#include "frontier/admission/blocklist/blocklist.hpp"
#include "frontier/admission/session_ids.hpp"
#include "frontier/url/host_name.hpp"
#include "frontier/url/percent.hpp"
#include "frontier/url/route.hpp"

namespace seine {
namespace {

// A link without a canonical form may be a whole image in a data: URL, and in any encoding.
std::string start_in_ascii(std::string_view link) {
  constexpr std::size_t longest = 200;
  const std::string text =
      percent::encode(link.substr(0, longest), [](char c) { return c >= ' ' && c <= '~'; });
  return link.size() > longest ? text + "..." : text;
}

// A page's links that have passed the rules, by how it wrote them. Pages link one URL again and again, with
// one fragment or another, and the later links need no second judging.
class PassedLinks {
 public:
  struct Slot {
    std::string_view text;
    std::size_t item = SIZE_MAX;
  };

  // White space before a "#" is part of the URL, and at a link's end it is not.
  static std::string_view without_fragment(std::string_view link) {
    const std::size_t mark = link.find('#');
    return mark == std::string_view::npos || (mark > 0 && link[mark - 1] <= ' ') ? link
                                                                                 : link.substr(0, mark);
  }
  Slot& slot_of(std::string_view text) { return slots_[std::hash<std::string_view>()(text) % slots_.size()]; }

 private:
  std::array<Slot, 128> slots_;
};

// The item's URL is what `texts` has gained since `item.start`.
void finish_url(const ParameterStripper& stripper, Candidates& into, Candidates::Item& item) {
  if (!stripper.empty() && into.texts.size() > item.start) stripper.strip(into.texts, item.start);
  item.length = static_cast<std::uint32_t>(into.texts.size() - item.start);
}

UrlError append(std::string_view text, const UrlView* base, const ParameterStripper& stripper,
                Candidates& into, Candidates::Item& item) {
  item.start = into.texts.size();
  const UrlError error = append_canonical(text, base, into.texts);
  finish_url(stripper, into, item);
  return error;
}

// For an item whose URL is the last of `texts`.
UrlError append_route(std::string_view link, Candidates& into, Candidates::Item& item) {
  const std::string route = route_of(link);
  if (item.length + route.size() > max_url_length) {
    into.texts.resize(item.start);
    item.length = 0;
    return UrlError::too_long;
  }
  into.texts += route;
  item.length += static_cast<std::uint32_t>(route.size());
  return UrlError::none;
}

// Assets and sitemaps serve the wanted pages, and seldom lie among them.
bool serves_pages(const Candidates::Item& link, const Referrer& page) {
  return link.trap_state.asset || link.kind == LinkKind::sitemap ||
         (link.kind == LinkKind::redirect && page.kind == LeaseKind::sitemap);
}

// A document that lies outside the scope was itself fetched to serve a page. It may lead on only to what it
// needs for that, or the crawl would spread from host to host.
bool may_lead_outside(const Referrer& outside, const LinkList& links, const Candidates::Item& link,
                      bool own_host) {
  if (outside.kind == LeaseKind::sitemap) return !link.trap_state.asset && (own_host || outside.has_moved);
  return outside.trap_state.asset && link.trap_state.asset && !links.is_page;
}

// A redirect, an asset and a sitemap's entries lie as deep as the document that names them.
std::uint32_t depth_of(LinkKind kind, const Referrer& page) {
  const bool deeper =
      page.kind != LeaseKind::sitemap && (kind == LinkKind::page || kind == LinkKind::sitemap);
  return page.depth + (deeper ? 1 : 0);
}

// What a link inherits from the document that has it.
TrapState trap_state_of(const LinkList::Link& link, UrlView url, const Referrer& page) {
  TrapState trap_state{.asset = link.kind == LinkKind::asset};
  if (link.kind == LinkKind::redirect || link.kind == LinkKind::sitemap) {
    // A hop ends no streak, or a trap could start afresh with every redirect.
    trap_state = page.trap_state;
    ++trap_state.hops;
    trap_state.comes_next =
        page.has_moved && registered_domain(page.url.name()) == registered_domain(url.name());
  }
  if (page.kind != LeaseKind::page) {
    trap_state.referrer_policy = ReferrerPolicy::no_referrer;  // no browser follows such a link
  } else if (!page.has_moved || link.referrer_policy != ReferrerPolicy::unset) {
    trap_state.referrer_policy = link.referrer_policy;
  }
  trap_state.found_later = page.trap_state.found_later;
  return trap_state;
}

// The limit on redirects, or on sitemaps within sitemaps, that a link has passed.
std::optional<Trap> trap_in_hops(LinkKind kind, const TrapState& trap_state, const TrapLimits& limits) {
  constexpr std::uint32_t deepest_sitemap = 5;
  if (kind == LinkKind::sitemap && trap_state.hops > deepest_sitemap + 1) return Trap::sitemaps;
  if (kind == LinkKind::redirect && limits.redirects != 0 && trap_state.hops > limits.redirects)
    return Trap::redirects;
  return {};
}

}  // namespace

Rules::Rules(const RuleOptions& options, Fingerprinter fingerprint, bool all_skips)
    : options_(options),
      fingerprint_(fingerprint),
      all_skips_(all_skips),
      seed_stripper_(options.strip_parameters),
      link_stripper_(link_stripper(options)),
      include_(options.include),
      lists_(std::make_shared<Lists>(options.exclude, ExcludeChanges(), options.blocklist)),
      scope_(options.scope, fingerprint),
      trap_detector_(options.traps.fruitless, fingerprint) {}

void Rules::restore_scope(std::string_view additions) {
  const std::unique_lock lock(scope_mutex_);
  scope_.restore(additions);
}

bool Rules::has_seed_at(UrlView url) const {
  const std::shared_lock lock(scope_mutex_);
  return scope_.has_seed_at(url);
}

Candidates Rules::judge_seeds(std::span<const std::string_view> seeds, SeedSource source) {
  Candidates result;
  result.items.reserve(seeds.size());
  result.texts.reserve(std::transform_reduce(seeds.begin(), seeds.end(), std::size_t{0}, std::plus(),
                                             [](std::string_view seed) { return seed.size(); }));
  const auto listed = lists();
  const std::unique_lock lock(scope_mutex_);
  for (const std::string_view seed : seeds) {
    Candidates::Item& item = result.items.emplace_back(Candidates::Item{.start = result.texts.size()});
    if (source == SeedSource::parsed_list) {
      result.texts += seed.substr(0, seed.find('#'));
      finish_url(seed_stripper_, result, item);
    } else {
      append(seed, nullptr, seed_stripper_, result, item);
    }
    if (options_.keeps_routes() && item.length > 0) append_route(seed, result, item);
    item.verdict = item.length > 0 ? listed->judge(UrlView(result.url(item))) : Verdict::invalid;
    if (item.verdict == Verdict::accepted) {
      scope_.add_seed(UrlView(result.url(item)), result.scope_additions);
      item.fingerprint = fingerprint_(result.url(item));
    } else {
      note_skip(seed, item, {}, true, result);
    }
  }
  return result;
}

std::string Rules::note_redirect(UrlView from, UrlView to) {
  std::string additions;
  if (options_.scope != ScopeKind::prefix) return additions;
  const std::unique_lock lock(scope_mutex_);
  scope_.note_redirect(from, to, additions);
  return additions;
}

Candidates Rules::judge_links(const Referrer& page, const LinkList& links, const Checks& checks) const {
  Candidates result;
  result.items.reserve(links.size());
  result.texts.reserve(links.size() * page.url.text().size());
  const UrlView base = links.base.empty() ? page.url : UrlView(links.base);
  const std::shared_lock lock(scope_mutex_);

  const bool own_host_is_covered = scope_.covers_host(page.url);
  const bool checks_links = options_.link_check != LinkCheck::no && page.kind == LeaseKind::page;
  // A site's style sheets often lie outside its part of the host.
  const bool has_checked_links =
      checks_links &&
      (page.has_moved || (own_host_is_covered && (!links.is_page || scope_.covers_path(page.url))));
  const auto listed = lists();
  PassedLinks passed;

  Trap last_trap{};
  const auto trap = [&](Trap which) {
    last_trap = which;
    ++result.stats.traps[which];
    return Verdict::trap;
  };
  const auto judge = [&](const LinkList::Link& link, Candidates::Item& item) {
    const UrlError error = append_link(link.text, base, page, result, item);
    if (error != UrlError::none) return error == UrlError::too_long ? trap(Trap::length) : Verdict::invalid;
    if (links.nofollow && item.kind == LinkKind::page && !checks_links) return Verdict::nofollow;
    const UrlView url(result.url(item));
    item.trap_state = trap_state_of(link, url, page);
    const bool own_host = url.authority() == page.url.authority();
    const bool host_is_covered = own_host ? own_host_is_covered : scope_.covers_host(url);
    const auto is_in_scope = [&] {
      if (checks_links)
        return has_checked_links && (host_is_covered || options_.link_check == LinkCheck::all);
      if (!serves_pages(item, page)) return host_is_covered && scope_.covers_path(url);
      if (options_.link_check == LinkCheck::own_hosts) return host_is_covered;
      return host_is_covered || own_host_is_covered || may_lead_outside(page, links, item, own_host);
    };
    if (!is_in_scope()) return Verdict::out_of_scope;
    if (const Verdict place = judge_place(url, item, page, *listed); place != Verdict::accepted)
      return place == Verdict::too_deep && checks.was_accepted(fingerprint_(url.text())) ? Verdict::seen
                                                                                         : place;
    if (const auto which = trap_in_hops(item.kind, item.trap_state, options_.traps)) return trap(*which);
    return !own_host && !scope_.has_seed_on(url) && checks.is_one_host_too_many(url) ? trap(Trap::subdomains)
                                                                                     : Verdict::accepted;
  };

  // Most pages begin with the same links, so a later one has a chance to be the example too.
  const std::size_t later = links.empty() ? 0 : fingerprint_(page.url.text()).low % links.size();
  for (std::size_t i = 0; i < links.size(); ++i) {
    Candidates::Item item;
    item.kind = links[i].kind;
    item.metadata = links.metadata(i);
    item.modified = links.modified(i);
    const std::string_view text =
        options_.keeps_routes() ? links[i].text : PassedLinks::without_fragment(links[i].text);
    PassedLinks::Slot& earlier = passed.slot_of(text);
    if (earlier.item != SIZE_MAX && earlier.text == text && result.items[earlier.item].kind == item.kind) {
      result.items.push_back(result.items[earlier.item]);
      if (result.items.back().verdict == Verdict::seen) ++result.stats.verdicts[Verdict::seen];
      continue;
    }
    item.depth = depth_of(item.kind, page);
    item.verdict = judge(links[i], item);
    const bool has_passed = item.verdict == Verdict::accepted || item.verdict == Verdict::seen;
    if (has_passed) {
      item.fingerprint = fingerprint_(result.url(item));
      earlier = {text, result.items.size()};
      if (item.verdict == Verdict::seen) ++result.stats.verdicts[Verdict::seen];
    } else {
      note_skip(links[i].text, item, last_trap, i == later, result);
    }
    if (has_passed || item.kind == LinkKind::redirect) {
      result.items.push_back(item);
    } else {
      result.texts.resize(item.start);
    }
  }
  return result;
}

void Rules::detect_traps(const Referrer& page, const ContentReader& content,
                         std::span<Candidates::Item* const> unknown, const Checks& checks,
                         Candidates& among) {
  std::vector<Candidates::Item*> items;
  std::vector<TrapDetector::Link> links;
  for (Candidates::Item* item : unknown) {
    if (item->kind != LinkKind::page && item->kind != LinkKind::asset) continue;
    items.push_back(item);
    links.push_back({UrlView(among.url(*item)).with_route_in_target(), &item->trap_state,
                     page.trap_state.fruitless > 0 && checks.was_set_aside(item->fingerprint)});
  }
  trap_detector_.judge(page.url.with_route_in_target(), page.trap_state, content, links);
  for (std::size_t i = 0; i < links.size(); ++i) {
    if (links[i].is_set_aside) set_aside(*items[i], among);
  }
}

void Rules::skip_as_trap(Trap trap, Candidates::Item& item, Candidates& among) const {
  item.verdict = Verdict::trap;
  ++among.stats.traps[trap];
  note_skip(among.url(item), item, trap, false, among);
}

void Rules::add_judged(std::string_view url, Candidates::Item item, const Checks& checks,
                       Candidates& into) const {
  item.start = into.texts.size();
  item.length = static_cast<std::uint32_t>(url.size());
  item.fingerprint = fingerprint_(url);
  into.texts += url;
  const std::shared_lock lock(scope_mutex_);
  if (!scope_.has_seed_on(UrlView(url)) && checks.is_one_host_too_many(UrlView(url)))
    skip_as_trap(Trap::subdomains, item, into);
  into.items.push_back(item);
}

void Rules::note_skip(std::string_view text, const Candidates::Item& item, Trap trap, bool as_example,
                      Candidates& into) const {
  const Verdict reason = item.verdict;
  const std::string_view url = into.url(item);
  if (++into.stats.verdicts[reason] == 1 || as_example || all_skips_) {
    into.skips.push_back({reason, url.empty() ? start_in_ascii(text) : std::string(url), {}, trap});
  }
  if (url.empty() || reason == Verdict::out_of_scope || reason == Verdict::excluded) return;
  const Key fingerprint = fingerprint_(url);
  // Relaxed: a stale value costs one write more.
  const Key key = refusal_key(fingerprint, reason);
  if (noted_[key.low % noted_.size()].exchange(key.high, std::memory_order_relaxed) == key.high) return;
  Refusal refusal{reason, {}, trap, rule_against(UrlView(url), reason)};
  if (reason == Verdict::too_deep || reason == Verdict::trap) {
    refusal.url = url;
    refusal.link_kind = static_cast<std::uint8_t>(item.kind);
  }
  into.refusals.emplace_back(fingerprint, std::move(refusal));
}

std::optional<Refusal> Rules::refusal(std::string_view absolute_url, std::string& canonical) const {
  Candidates one;
  Candidates::Item item{.depth = 1};
  UrlError error = append(absolute_url, nullptr, link_stripper_, one, item);
  if (error == UrlError::none && options_.keeps_routes()) error = append_route(absolute_url, one, item);
  if (error == UrlError::too_long) return Refusal{.reason = Verdict::trap, .trap = Trap::length};
  if (error != UrlError::none) return Refusal{.reason = Verdict::invalid};
  canonical = std::move(one.texts);
  const UrlView url(canonical);
  const std::shared_lock lock(scope_mutex_);
  const auto listed = lists();
  const Verdict verdict = scope_.covers_host(url) && scope_.covers_path(url)
                              ? judge_place(url, item, {url}, *listed)
                              : Verdict::out_of_scope;
  if (verdict == Verdict::accepted) return {};
  if (verdict != Verdict::excluded) return Refusal{.reason = verdict, .rule = rule_against(url, verdict)};
  if (const std::string* pattern = listed->pattern_for(url))
    return Refusal{.reason = verdict, .rule = *pattern};
  return Refusal{.reason = verdict, .unmatched_includes = options_.include};
}

std::string Rules::rule_against(UrlView url, Verdict verdict) const {
  if (verdict == Verdict::out_of_scope)
    return std::string(scope_names[static_cast<std::size_t>(options_.scope)]);
  if (verdict == Verdict::too_deep) return std::to_string(options_.max_depth.value_or(0));
  return verdict == Verdict::blocklisted ? lists()->blocklist->entry_that_blocks(url).value_or("") : "";
}

UrlError Rules::append_link(std::string_view text, UrlView base, const Referrer& page, Candidates& into,
                            Candidates::Item& item) const {
  UrlError error = append(text, &base, link_stripper_, into, item);
  if (item.kind == LinkKind::redirect && into.url(item) == page.url.without_route()) {
    // This site shows a page only with a session's id.
    into.texts.resize(item.start);
    error = append(text, &base, seed_stripper_, into, item);
  }
  const bool may_have_route = item.kind == LinkKind::page || item.kind == LinkKind::redirect;
  return error == UrlError::none && may_have_route && options_.keeps_routes() ? append_route(text, into, item)
                                                                              : error;
}

Verdict Rules::judge_place(UrlView url, const Candidates::Item& item, const Referrer& page,
                           const Lists& listed) const {
  // Depth counts clicks, and none leads to the sitemaps of robots.txt.
  if (options_.max_depth && (item.depth > *options_.max_depth || page.kind == LeaseKind::robots))
    return Verdict::too_deep;
  // Where a seed redirects to stands for the seed.
  const bool must_be_included = !serves_pages(item, page) && item.depth > 0 && !include_.empty();
  if (must_be_included && include_.found_in(url.text()) == nullptr) return Verdict::excluded;
  return listed.judge(url);
}

Rules::Lists::Lists(const std::vector<std::string>& flags, ExcludeChanges its_changes,
                    std::shared_ptr<const Blocklist> its_blocklist)
    : changes(std::move(its_changes)),
      exclude(changes.applied_to(flags)),
      blocklist(std::move(its_blocklist)) {}

// A route must not hide the URL that is requested from a pattern such as "/logout$".
const std::string* Rules::Lists::pattern_for(UrlView url) const {
  const std::string* pattern = patterns.found_in(url.text());
  return pattern != nullptr || url.route().empty() ? pattern : patterns.found_in(url.without_route());
}

Verdict Rules::Lists::judge(UrlView url) const {
  if (pattern_for(url) != nullptr) return Verdict::excluded;
  return blocklist && blocklist->blocks(url) ? Verdict::blocklisted : Verdict::accepted;
}

std::shared_ptr<const Rules::Lists> Rules::lists() const {
  const std::scoped_lock lock(lists_mutex_);
  return lists_;
}

void Rules::set_exclude_changes(ExcludeChanges changes) {
  const std::scoped_lock lock(lists_mutex_);
  if (changes.time > lists_->changes.time)
    lists_ = std::make_shared<Lists>(options_.exclude, std::move(changes), lists_->blocklist);
}

void Rules::set_blocklist(std::shared_ptr<const Blocklist> blocklist) {
  const std::scoped_lock lock(lists_mutex_);
  lists_ = std::make_shared<Lists>(options_.exclude, lists_->changes, std::move(blocklist));
}

}  // namespace seine
