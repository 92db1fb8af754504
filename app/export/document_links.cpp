#include "app/export/document_links.hpp"

#include "crawler/parse/sitemap/sitemap.hpp"

namespace seine {

bool may_have_links(const UrlRecord& url) {
  return may_have_format(url, {Format::html, Format::css, Format::svg}) ||
         (has_page(url) && url.fault != Fault::unwanted_type &&
          (url.sitemap || suggests_sitemap(type_of_page(url), url.url)));
}

void for_each_link(const ArchivedPage& page, const std::function<void(const html::LocatedLink&)>& visit) {
  const UrlView url(page.record.url);
  if (const Format format = page.format(); format != Format::other && format != Format::unknown)
    return html::for_each_link({page.stored.body, page.stored.content_type, url, page.keeps_routes}, visit);
  LinkList entries;
  find_sitemap_links(page.stored.body, entries, page.record.sitemap ? MetAs::sitemap : MetAs::link);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    html::LocatedLink link{.written = std::string(entries[i].text), .kind = LinkKind::sitemap};
    link.error = append_canonical(link.written, &url, link.url);
    visit(link);
  }
}

}  // namespace seine
