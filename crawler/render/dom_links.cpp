#include "crawler/render/dom_links.hpp"

#include "base/ascii.hpp"
#include "crawler/parse/html/encoding_choice.hpp"
#include "crawler/parse/html/page_outline.hpp"
#include "frontier/url/percent.hpp"

namespace seine::render {
namespace {

// A canonical URL has no quote and no angle bracket.
std::string as_attribute(std::string_view url) {
  std::string text = "\"";
  for (const char c : url) c == '&' ? text.append("&amp;") : text += c;
  return text + '"';
}

// docsify and its like write an anchor as "#/page?id=NAME". Only the page can tell that from a parameter.
class RouteAnchors {
 public:
  RouteAnchors(const Snapshot& snapshot, UrlView page) : snapshot_(snapshot), page_(page) {}

  bool leads_into_page(UrlView link) {
    const std::size_t mark = link.route().find("?id=");
    if (mark == ascii::npos || link.without_route() != page_.without_route()) return false;
    if (route_of(link.route().substr(0, mark)) !=
        route_of(page_.route().substr(0, page_.route().find("?id="))))
      return false;
    if (!names_) {
      const std::vector<std::string> names = html::anchors_of(snapshot_.dom, false).names;
      names_.emplace(names.begin(), names.end());
    }
    const std::string name(link.route().substr(mark + 4));
    return names_->contains(name) || names_->contains(percent::decode(name));
  }

 private:
  const Snapshot& snapshot_;
  UrlView page_;
  std::optional<std::unordered_set<std::string>> names_;
};

}  // namespace

ScanResult add_dom_links(const Snapshot& snapshot, const PageContext& response, LinkList& links) {
  const FoundLinks known(links, response.url);
  LinkList listed;
  const ScanResult result = find_html_links(
      snapshot.dom, {response.url, snapshot.content_type, response.agent, response.assets}, listed);
  links.nofollow |= listed.nofollow;
  RouteAnchors anchors(snapshot, response.url);
  for (const auto& [url, kind] : FoundLinks(listed, response.url)) {
    if (known.has(url) || url == response.url.text() || anchors.leads_into_page(UrlView(url))) continue;
    links.add(url, kind, listed.referrer_policy);
  }
  return result;
}

void append_hidden_links(const FoundLinks& found, UrlView page, Snapshot& snapshot) {
  LinkList listed;
  find_html_links(snapshot.dom, {.url = page, .content_type = snapshot.content_type, .assets = true}, listed);
  const FoundLinks shown(listed, page);
  std::string markup;
  for (const auto& [url, kind] : found) {
    if (shown.has(url) || url == page.text()) continue;
    markup += kind == LinkKind::asset ? "<link rel=\"preload\" href=" + as_attribute(url) + "/>"
                                      : "<a href=" + as_attribute(url) + "></a>";
  }
  if (markup.empty()) return;
  std::string& dom = snapshot.dom;
  dom.insert(std::min(dom.rfind("</body>"), dom.size()),
             "<div id=\"seine-links\" hidden=\"\">" + markup + "</div>");
}

void declare_encoding_and_base(std::string_view base, Snapshot& snapshot) {
  std::string markup;
  const html::Encoding* declared = html::prescan_encoding(snapshot.dom);
  if (declared != nullptr && declared->family != html::Encoding::Family::utf8)
    markup = "<meta charset=\"utf-8\"/>";
  if (!base.empty()) markup += "<base href=" + as_attribute(base) + "/>";
  html::insert_into_head(markup, snapshot.dom);
}

}  // namespace seine::render
