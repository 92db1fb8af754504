#include "crawler/page_reader.hpp"

#include <seine/hash.hpp>

#include "crawler/parse/coding/content_coding.hpp"
#include "crawler/parse/html/header_directives.hpp"
#include "crawler/parse/html/page_content.hpp"
#include "crawler/parse/html/page_links.hpp"
#include "crawler/parse/html/page_traits.hpp"
#include "crawler/parse/html/text_digest.hpp"
#include "crawler/parse/media_type.hpp"
#include "crawler/parse/sitemap/sitemap.hpp"
#include "crawler/render/dom_links.hpp"
#include "crawler/robots/robots.hpp"
#include "crawler/warc/stored_page.hpp"
#include "frontier/model/fault_policy.hpp"
#include "frontier/model/last_good.hpp"
#include "frontier/url/canonical.hpp"
#include "frontier/url/route.hpp"

namespace seine {
namespace {

// The first fault is the cause of any later one.
void note(Outcome& outcome, Fault fault, std::string_view detail) {
  if (outcome.fault != Fault::none) return;
  outcome.fault = fault;
  outcome.detail = detail;
}

// As much of the body as can be decoded within the limit. It may lie in the response.
std::string_view decoded(Response& response, std::string_view body, std::size_t limit) {
  if (!is_coded(response.content_encoding) || body.empty()) return body;
  const DecodeResult result = decode_body(response.content_encoding, body, limit, response.decoded);
  if (result == DecodeResult::too_large) {
    note(response.outcome, Fault::too_large,
         "the decoded body is longer than " + std::to_string(limit) + " bytes");
  } else if (result == DecodeResult::damaged) {
    note(response.outcome, Fault::bad_coding, "the body does not match its Content-Encoding");
  }
  return response.decoded;
}

bool is_redirect(const Response& response) {
  return response.outcome.status / 100 == 3 && response.outcome.status != 304 && !response.location.empty();
}

// XHTML and SVG are often served as plain XML. Both are then read as a page is.
Format format_of_body(std::string_view type, std::string_view body) {
  const Format named = format_of(type);
  if (named == Format::unknown && looks_like_html(body)) return Format::html;
  const bool may_be_xml = named == Format::unknown || (named == Format::other && type.ends_with("xml"));
  return may_be_xml && is_xhtml_or_svg(body) ? Format::html : named;
}

Content content_of(const Visit& visit, std::string_view body, Format format, std::size_t bytes) {
  const Outcome& outcome = visit.response.outcome;
  const bool has_words = format == Format::html || (format != Format::svg && is_text(outcome.type));
  return has_words ? content_of_text(body, UrlView(visit.lease.url), bytes)
                   : content_of_file(body, outcome.bytes);
}

// A feed or a sitemap says what it lists. Its other dates are often those of the request.
std::uint64_t digest_of(std::string_view type, std::string_view body) {
  if (format_of_body(type, body) == Format::html) return text_digest(body) | 1;
  LinkList listed;
  if (format_of(type) == Format::unknown || type.ends_with("xml") || type.ends_with("gzip"))
    find_sitemap_links(body, listed, MetAs::link);
  std::uint64_t digest = listed.empty() ? hash_key(body).low : 0;
  for (std::size_t i = 0; i < listed.size(); ++i)
    digest += hash_key(listed[i].text, listed.modified(i).time_since_epoch().count()).low;
  return digest | 1;
}

// A URL is fetched once, as whatever it was first met as. So a link may lead to a sitemap.
std::optional<MetAs> chance_of_sitemap(const Visit& visit, Format format) {
  const Lease& lease = visit.lease;
  if (lease.kind == LeaseKind::sitemap) return MetAs::sitemap;
  if (format != Format::other && format != Format::unknown) return {};
  if (lease.depth == 0) return MetAs::seed;
  if (suggests_sitemap(visit.response.outcome.type, lease.url)) return MetAs::link;
  return {};
}

// Empty if it has no canonical form.
std::string target_of(std::string_view redirect, UrlView base, bool keeps_routes) {
  return (keeps_routes ? canonical_url_with_route : canonical_url)(redirect, &base).value_or("");
}

// Empty if the page has no refresh, or only reloads itself.
std::string refresh_among(const LinkList& links, UrlView page, bool keeps_routes) {
  const UrlView base = links.base.empty() ? page : UrlView(links.base);
  for (std::size_t i = 0; i < links.size(); ++i) {
    if (links[i].kind != LinkKind::redirect) continue;
    if (std::string url = target_of(links[i].text, base, keeps_routes); !url.empty() && url != page.text())
      return url;
  }
  return {};
}

// Counting its links first spares nearly every page a second scan.
bool is_shell(const Lease& lease, std::string_view body, const LinkList& links) {
  constexpr std::size_t most_links = 4 * html::PageTraits::most_anchors_of_shell;  // the head has some
  std::size_t count = 0;
  for (std::size_t i = 0; i < links.size(); ++i) {
    if (links[i].kind == LinkKind::redirect) return false;
    if (links[i].kind == LinkKind::page && ++count > most_links) return false;
  }
  return !lease.trap_state.asset && body.find("script") != std::string_view::npos &&
         html::traits_of(body).is_shell();
}

void note_sitemap(Outcome& outcome, SitemapResult result) {
  switch (result) {
    case SitemapResult::whole:
      return;
    case SitemapResult::not_a_sitemap:
      return note(outcome, Fault::bad_sitemap, "the document is not a sitemap");
    case SitemapResult::damaged:
      return note(outcome, Fault::bad_sitemap, "the sitemap is damaged");
    case SitemapResult::too_large:
      return note(outcome, Fault::too_large, "the sitemap is longer than 64 MiB");
    case SitemapResult::too_many_links:
      return note(outcome, Fault::too_many_links, "the sitemap has more than 250,000 links");
  }
}

}  // namespace

bool PageReader::may_find_links(const UrlRecord& url) const {
  const bool was_better = revisit_has_failed(url);
  const int status = was_better ? url.last_good.status : url.status;
  const std::string& type = was_better ? url.last_good.type : url.type;
  if (status / 100 != 2) return url.location != Key();
  if (url.has_header_links) return true;
  if (format_of(type) == Format::css) return options_.assets;
  return format_of(type) != Format::other || url.sitemap || url.depth == 0 || suggests_sitemap(type, url.url);
}

void PageReader::read(Visit& visit, std::string_view body, LinkList& links) const {
  links.clear();
  Response& response = visit.response;
  Outcome& outcome = response.outcome;
  if (outcome.status == 0 || visit.lease.kind == LeaseKind::resource) return;
  if (is_redirect(response)) {
    const UrlView url(visit.lease.url);
    // RFC 9110, section 10.2.2: without a fragment of its own, it inherits the request's.
    if (response.location.find('#') == std::string::npos) response.location += url.route();
    outcome.location =
        target_of(response.location, url, options_.keeps_routes && visit.lease.kind == LeaseKind::page);
  }

  if (visit.lease.kind == LeaseKind::robots) {
    read_robots(visit, body, links);
  } else if (const Fault fault = fault_of_status(outcome.status); fault != Fault::none) {
    outcome.fault = fault;
    outcome.detail.clear();
  } else if (is_redirect(response)) {
    links.add(response.location, LinkKind::redirect);
    update_referrer_policy(response.referrer_policy, links.referrer_policy);
  } else if (outcome.status / 100 == 2) {
    const bool sitemap = visit.lease.kind == LeaseKind::sitemap;
    const std::string_view page = decoded(response, body, sitemap ? max_sitemap_bytes : fetching_.max_body);
    if (const Rendering& rendering = outcome.rendering; !rendering.problem.empty())
      note(outcome, rendering.may_pass ? Fault::render_incomplete : Fault::render_failed, rendering.problem);
    const bool is_whole = outcome.fault == Fault::none && outcome.status != 206;
    if (is_whole && (options_.digests || visit.lease.is_revisit)) {
      const std::string& dom = response.snapshot.dom;
      outcome.digest = digest_of(outcome.type, dom.empty() ? page : std::string_view(dom));
      outcome.earlier_digest = digest_of_earlier_copy(visit.lease);
    }
    read_page(visit, page, links);
  }
  if (links.cut_to_resolved_limit(visit.lease.url))
    note(outcome, Fault::too_many_links, "the page's links total more than 64 MiB as absolute URLs");
}

std::uint64_t PageReader::digest_of_earlier_copy(const Lease& lease) const try {
  const ArchivePlace& place = lease.unread_copy;
  if (!place.stored || place.node != options_.archive_id || options_.archive.empty()) return 0;
  StoredPage page = seine::read_page(options_.archive, {place.file, place.offset});
  return decode_page(page) ? digest_of(media_type_of(page.content_type), page.body) : 0;
} catch (const std::runtime_error&) {
  return 0;  // the user may have moved old files away
}

// RFC 9309, section 2.3.1: a missing file allows everything, and an unreachable one nothing.
void PageReader::read_robots(Visit& visit, std::string_view coded, LinkList& links) const {
  Outcome& outcome = visit.response.outcome;
  const bool found = outcome.status / 100 == 2;
  const std::string_view body = found ? decoded(visit.response, coded, max_robots_bytes) : std::string_view();
  const bool partial = found && outcome.fault != Fault::none && outcome.fault != Fault::too_large;
  if (partial || outcome.status == 429 || outcome.status >= 500) {
    outcome.fault = Fault::robots_unavailable;
    outcome.detail = partial ? "robots.txt cannot be read: " + outcome.detail
                             : "robots.txt returned status " + std::to_string(outcome.status);
    return;
  }
  outcome.fault = Fault::none;
  RobotsFile file = parse_robots(body, options_.robots_token);
  outcome.robots_rules = std::move(file.rules);
  outcome.crawl_delay = file.crawl_delay;
  for (const std::string& sitemap : file.sitemaps) links.add(sitemap, LinkKind::sitemap);
}

void PageReader::read_page(Visit& visit, std::string_view body, LinkList& links) const {
  const Lease& lease = visit.lease;
  Response& response = visit.response;
  const Format format = format_of_body(response.outcome.type, body);
  if (const std::optional<MetAs> met_as = chance_of_sitemap(visit, format)) {
    const SitemapResult result = find_sitemap_links(body, links, *met_as);
    // Many sites name a web page as their sitemap, or redirect from a missing one to their front page.
    const bool must_be_one = met_as == MetAs::sitemap && format != Format::html;
    if (result != SitemapResult::not_a_sitemap || must_be_one) {
      note_sitemap(response.outcome, result);
      if (met_as == MetAs::sitemap) return;
    }
  }

  const PageContext page{UrlView(lease.url), response.content_type, options_.robots_token, options_.assets};
  links.is_page = format == Format::html;
  const Snapshot& snapshot = response.snapshot;
  links.content = [&visit, shown = snapshot.dom.empty() ? body : std::string_view(snapshot.dom),
                   format](std::size_t bytes) { return content_of(visit, shown, format, bytes); };
  update_referrer_policy(response.referrer_policy, links.referrer_policy);
  bool cut = ((format == Format::html || format == Format::svg) &&
              find_html_links(body, page, links).too_many_links) ||
             (format == Format::css && options_.assets && find_css_links(body, page, links).too_many_links);
  if (!snapshot.dom.empty()) cut |= render::add_dom_links(snapshot, page, links).too_many_links;
  if (links.is_page && response.outcome.rendering.reason == RenderReason::none &&
      is_shell(lease, body, links))
    response.outcome.rendering.reason = RenderReason::shell_left_empty;
  if (cut)
    note(response.outcome, Fault::too_many_links, "the page has more than 100,000 links, or 32 MiB of them");
  // A header is relative to the URL, whatever base the page names.
  const auto add_from_header = [&](std::string_view target, LinkKind kind) {
    response.outcome.has_header_links = true;
    if (kind != LinkKind::asset || options_.assets)
      links.add(canonical_url_with_route(target, &page.url).value_or(std::string(target)), kind);
  };
  if (const auto target = refresh_target(response.refresh)) add_from_header(*target, LinkKind::redirect);
  if (!response.links.empty()) for_each_header_link(response.links, add_from_header);
  response.outcome.refresh = refresh_among(links, page.url, options_.keeps_routes);
  for (const std::string& tag : response.robots_tags) {
    links.nofollow |= robots_header_forbids_links(tag, options_.robots_token);
  }
}

}  // namespace seine
