#include "frontier/admission/link_trap_state.hpp"

#include "frontier/url/host_name.hpp"

namespace seine {
namespace {

constexpr std::uint32_t deepest_sitemap = 5;

}  // namespace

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
  return trap_state;
}

std::optional<Trap> trap_in_hops(LinkKind kind, const TrapState& trap_state, const TrapLimits& limits) {
  if (kind == LinkKind::sitemap && trap_state.hops > deepest_sitemap + 1) return Trap::sitemaps;
  if (kind == LinkKind::redirect && limits.redirects != 0 && trap_state.hops > limits.redirects)
    return Trap::redirects;
  return {};
}

}  // namespace seine
