// The links of a UTF-8 page according to Gumbo, a complete HTML parser: what the scan is compared with.
#pragma once

#include <gumbo.h>

#include <algorithm>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include "base/ascii.hpp"
#include "crawler/parse/html/page_links.hpp"

namespace seine::testing {

inline bool leads_to_page(const GumboAttribute* rel) {
  std::istringstream words(rel == nullptr ? "" : ascii::lower(rel->value));
  bool page = false;
  for (std::string word; words >> word;) {
    if (word == "stylesheet" || word == "icon") return false;
    page = page || word == "canonical" || word == "next" || word == "prev" || word == "alternate";
  }
  return page;
}

inline const GumboAttribute* link_attribute(const GumboElement& element) {
  const auto attribute = [&](const char* name) { return gumbo_get_attribute(&element.attributes, name); };
  if (element.tag == GUMBO_TAG_A && element.tag_namespace != GUMBO_NAMESPACE_MATHML) return attribute("href");
  if (element.tag_namespace != GUMBO_NAMESPACE_HTML) return nullptr;
  if (element.tag == GUMBO_TAG_AREA) return attribute("href");
  if (element.tag == GUMBO_TAG_FRAME || element.tag == GUMBO_TAG_IFRAME) return attribute("src");
  return element.tag == GUMBO_TAG_LINK && leads_to_page(attribute("rel")) ? attribute("href") : nullptr;
}

// A tree may repeat an anchor or move it, so lists are compared as sets. Empty links are left out, and so are
// line breaks, which a parser rewrites and a URL ignores.
inline std::vector<std::string> as_set(std::vector<std::string> links) {
  for (std::string& link : links) std::erase_if(link, [](char c) { return c == '\r' || c == '\n'; });
  std::erase_if(links, [](const std::string& link) { return ascii::trim(link).empty(); });
  std::sort(links.begin(), links.end());
  links.erase(std::unique(links.begin(), links.end()), links.end());
  return links;
}

inline std::vector<std::string> gumbo_links(std::string_view page) {
  GumboOptions options = kGumboDefaultOptions;
  options.max_errors = 0;
  const auto destroy = [&](GumboOutput* output) { gumbo_destroy_output(&options, output); };
  const std::unique_ptr<GumboOutput, decltype(destroy)> output(
      gumbo_parse_with_options(&options, page.data(), page.size()), destroy);

  std::vector<std::string> links;
  for (std::vector<const GumboNode*> pending{output->root}; !pending.empty();) {
    const GumboNode* node = pending.back();
    pending.pop_back();
    if (node->type != GUMBO_NODE_ELEMENT) continue;  // a template has a type of its own
    if (const GumboAttribute* link = link_attribute(node->v.element)) links.emplace_back(link->value);
    const GumboVector& children = node->v.element.children;
    for (unsigned i = 0; i < children.length; ++i)
      pending.push_back(static_cast<GumboNode*>(children.data[i]));
  }
  return links;
}

inline std::vector<std::string> scanned_links(std::string_view page, bool assets) {
  LinkList list;
  find_html_links(page, {UrlView("http://example.test/"), "text/html; charset=utf-8", "seine", assets}, list);
  std::vector<std::string> links;
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (list[i].kind == LinkKind::page) links.emplace_back(list[i].text);
  }
  return links;
}

}  // namespace seine::testing
