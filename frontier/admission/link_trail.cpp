#include "frontier/admission/link_trail.hpp"

#include "frontier/url/host_name.hpp"

namespace seine {
namespace {

constexpr std::uint32_t deepest_sitemap = 5;

}  // namespace

Trail trail_of(const LinkList::Link& link, UrlView url, const Referrer& page) {
  Trail trail{.asset = link.kind == LinkKind::asset};
  if (link.kind == LinkKind::redirect || link.kind == LinkKind::sitemap) {
    // A hop ends no streak, or a trap could start afresh with every redirect.
    trail = page.trail;
    ++trail.hops;
    trail.comes_next = page.has_moved && registered_domain(page.url.name()) == registered_domain(url.name());
  }
  if (page.kind != LeaseKind::page) {
    trail.referrer_policy = ReferrerPolicy::no_referrer;  // no browser follows such a link
  } else if (!page.has_moved || link.referrer_policy != ReferrerPolicy::unset) {
    trail.referrer_policy = link.referrer_policy;
  }
  return trail;
}

std::optional<Trap> trap_in_hops(LinkKind kind, const Trail& trail, const TrapLimits& limits) {
  if (kind == LinkKind::sitemap && trail.hops > deepest_sitemap + 1) return Trap::sitemaps;
  if (kind == LinkKind::redirect && limits.redirects != 0 && trail.hops > limits.redirects)
    return Trap::redirects;
  return {};
}

}  // namespace seine
