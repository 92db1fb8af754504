#pragma once

#include <string>

#include "crawler/parse/html/page_links.hpp"
#include "frontier/url/canonical.hpp"

namespace seine::testing {

inline const UrlView page_url("http://site.test/");

// The canonical forms of `links`, parted by spaces and without the start that they share with `page_url`.
inline std::string listed(const LinkList& links) {
  const UrlView base = links.base.empty() ? page_url : UrlView(links.base);
  std::string text;
  for (std::size_t i = 0; i < links.size(); ++i) {
    const std::string url = canonical_url(links[i].text, &base).value_or("(none)");
    text += (i == 0 ? "" : " ") + url.substr(url.starts_with(page_url.text()) ? page_url.text().size() : 0);
  }
  return text;
}

inline LinkList scan(std::string_view page, std::string_view content_type = "", bool assets = false) {
  LinkList links;
  find_html_links(page, {page_url, content_type, "seine", assets}, links);
  return links;
}

inline std::string links_of(std::string_view page, std::string_view content_type = "") {
  return listed(scan(page, content_type));
}

inline std::string assets_of(std::string_view page) { return listed(scan(page, "", true)); }

}  // namespace seine::testing
