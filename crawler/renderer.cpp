#include "crawler/renderer.hpp"

#include "base/quantities.hpp"
#include "crawler/fetch/resource_reply.hpp"
#include "crawler/parse/html/decoded_text.hpp"
#include "crawler/parse/media_type.hpp"
#include "crawler/render/dom_links.hpp"
#include "crawler/render/page_load.hpp"
#include "crawler/render/render_policy.hpp"
#include "crawler/render/tab_pool.hpp"
#include "frontier/url/host_name.hpp"

namespace seine {
namespace {

using render::TabLost;

// An earlier page may have filled the tab's memory, and any page may have ended the browser.
constexpr int tries_after_crash = 2;
constexpr int tries_after_browser_death = 3;

// Nothing unless the visit has brought a whole web page.
std::optional<Resource> page_in(const Visit& visit, const RenderOptions& options) {
  const Outcome& outcome = visit.response.outcome;
  const Format format = format_of(outcome.type);
  if (visit.lease.kind != LeaseKind::page || visit.lease.trap_state.asset || outcome.status / 100 != 2 ||
      outcome.status == 206 || (format != Format::html && format != Format::unknown) ||
      (options.is_wanted && !options.is_wanted(UrlView(visit.lease.url))))
    return {};
  Resource page = resource_in(visit.response, options.max_dom);
  if (page.fault != Fault::none || page.body.empty() ||
      (format == Format::unknown && !looks_like_html(page.body)))
    return {};
  if (format == Format::unknown) page.head = "HTTP/1.1 200 \r\nContent-Type: text/html\r\n\r\n";
  return page;
}

html::PageTraits traits_of_response(const Visit& visit, const Resource& page) {
  return html::traits_of(html::decode_page_text(page.body, visit.response.content_type).text);
}

bool is_by_policy(RenderReason reason) {
  return reason == RenderReason::shell || reason == RenderReason::sample || reason == RenderReason::gain;
}

// `none` where the policy decides.
RenderReason fixed_reason(const Lease& lease, const RenderOptions& options) {
  if (options.mode == RenderMode::always) return RenderReason::always;
  if (options.screenshots) return RenderReason::screenshot;
  if (!UrlView(lease.url).route().empty()) return RenderReason::route;
  // A DOM and a response would differ, though the page has not changed.
  return is_by_policy(lease.earlier_rendering) ? lease.earlier_rendering : RenderReason::none;
}

render::FoundLinks links_added(const Visit& visit, const Resource& page) {
  const PageContext context{UrlView(visit.lease.url), visit.response.content_type};
  LinkList links;
  find_html_links(page.body, context, links);
  const std::size_t of_response = links.size();
  render::add_dom_links(visit.response.snapshot, context, links);
  render::FoundLinks added;
  for (std::size_t i = of_response; i < links.size(); ++i) added.add(links[i].text, links[i].kind);
  return added;
}

}  // namespace

struct Renderer::State {
  render::LoadedPage try_to_load(const render::PageJob& job, bool in_new_tab) {
    const UrlView url(job.lease.url);
    std::optional<render::LoadedPage> page;
    try {
      render::TabPool::OpenTab open = tabs.acquire(registered_domain(url.name()), in_new_tab);
      page = render::load_page(*open.tab, job, options);
      if (!page->lost) {
        open.tab->reset(url.origin());
        tabs.release(std::move(open));
      }
    } catch (const TabLost& lost) {
      if (!page)
        return {.lost = lost.cause == TabLost::Cause::out_of_time ? TabLost::Cause::crashed : lost.cause};
    }
    return std::move(*page);
  }

  render::LoadedPage load(const render::PageJob& job) {
    for (int tries = 1;; ++tries) {
      render::LoadedPage page = try_to_load(job, tries > 1);
      if (!page.lost || page.lost == TabLost::Cause::out_of_time || tabs.is_closed()) return page;
      const bool has_crashed = page.lost == TabLost::Cause::crashed;
      if (tries < (has_crashed ? tries_after_crash : tries_after_browser_death)) continue;
      page.rendering.may_pass = !has_crashed;
      page.rendering.problem = has_crashed ? "its tab crashed, or took more than " +
                                                 show_bytes(options.memory) + " (--render-memory)"
                                           : "the browser kept dying";
      return page;
    }
  }

  const RenderOptions& options;
  SystemClock clock;
  render::ResourceCache cache{clock, options.cache_lifetime};
  render::RenderPolicy policy;
  render::TabPool tabs{options};
};

// NOLINTNEXTLINE(modernize-make-unique): it cannot make an aggregate with Clang 14
Renderer::Renderer(const RenderOptions& options) : state_(new State{options}) {}

Renderer::~Renderer() = default;

bool Renderer::would_wait(Visit& visit) const {
  const std::optional<Resource> page = page_in(visit, state_->options);
  if (!page) return false;
  const UrlView url(visit.lease.url);
  RenderReason& reason = visit.response.outcome.rendering.reason = fixed_reason(visit.lease, state_->options);
  if (reason == RenderReason::none) reason = state_->policy.suggest(url, traits_of_response(visit, *page));
  // A page that was passed over is no sample later, or it would seem to have changed.
  if (reason == RenderReason::sample && visit.lease.earlier_rendering == RenderReason::no_gain)
    reason = RenderReason::no_gain;
  return is_rendered(reason);
}

void Renderer::process(Visit& visit, LinkList&) const {
  const std::optional<Resource> page =
      visit.resources != nullptr ? page_in(visit, state_->options) : std::nullopt;
  if (!page) return;
  const UrlView url(visit.lease.url);
  Rendering& rendering = visit.response.outcome.rendering;
  const html::PageTraits traits = traits_of_response(visit, *page);
  if (fixed_reason(visit.lease, state_->options) == RenderReason::none)
    rendering.reason = state_->policy.choose(url, traits);
  if (!is_rendered(rendering.reason)) return;

  render::LoadedPage loaded = state_->load({visit.lease, *page, state_->cache, *visit.resources});
  loaded.rendering.reason = rendering.reason;
  rendering = std::move(loaded.rendering);
  const Snapshot& snapshot = visit.response.snapshot = std::move(loaded.snapshot);
  const render::FoundLinks added = snapshot.dom.empty() ? render::FoundLinks() : links_added(visit, *page);
  rendering.links = static_cast<std::uint32_t>(added.size());
  const html::PageTraits shown = html::traits_of(snapshot.dom);
  rendering.stayed_empty = !snapshot.dom.empty() && traits.is_shell() && added.size() == 0 &&
                           shown.text_bytes <= traits.text_bytes;
  // A page that has met a problem might have gained without it.
  if (is_by_policy(rendering.reason) && rendering.problem.empty())
    state_->policy.learn(url, traits, shown, added);
}

void Renderer::abandon() const { state_->tabs.close(); }

}  // namespace seine
