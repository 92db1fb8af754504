// The input is a document, then optionally byte 1 and its Content-Type.
#include <unicode/ustring.h>

#include <cstdint>
#include <cstdlib>
#include <iostream>

#include "crawler/parse/html/header_directives.hpp"
#include "crawler/parse/html/page_content.hpp"
#include "crawler/parse/html/page_links.hpp"
#include "crawler/parse/html/text_digest.hpp"
#include "frontier/admission/link_pattern.hpp"
#include "frontier/url/canonical.hpp"

namespace {

using namespace seine;

void require(bool holds, const char* promise) {
  if (holds) return;
  std::cerr << "broken: " << promise << '\n';
  std::abort();
}

void require_utf8(const LinkList& links) {
  for (std::size_t i = 0; i < links.size(); ++i) {
    UErrorCode status = U_ZERO_ERROR;
    u_strFromUTF8(nullptr, 0, nullptr, links[i].text.data(), static_cast<int>(links[i].text.size()), &status);
    require(status != U_INVALID_CHAR_FOUND, "links are UTF-8");
  }
}

std::vector<std::string_view> all_but_assets(const LinkList& links) {
  std::vector<std::string_view> texts;
  for (std::size_t i = 0; i < links.size(); ++i) {
    if (links[i].kind != LinkKind::asset) texts.push_back(links[i].text);
  }
  return texts;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const std::string_view document = text.substr(0, text.rfind('\1'));
  PageContext page{UrlView("https://example.org/a/b?c"), text.substr(std::min(document.size() + 1, size))};

  // Only the scan without assets skims, so each checks the other.
  LinkList skimmed;
  find_html_links(document, page, skimmed);
  page.assets = true;
  LinkList whole;
  find_html_links(document, page, whole);
  require(all_but_assets(skimmed) == all_but_assets(whole), "skimming finds the same links");
  require(skimmed.base == whole.base && skimmed.nofollow == whole.nofollow,
          "skimming finds the same directives");
  require(whole.base.empty() || canonical_url(whole.base) == whole.base, "the base is canonical");

  find_css_links(document, page, whole);
  require_utf8(whole);
  const LinkPatterns patterns(page.url);
  for (std::size_t i = 0; i < whole.size(); ++i) {
    if (const auto url = canonical_url(whole[i].text, &page.url)) {
      patterns.of(UrlView(*url));
      LinkPatterns(UrlView(*url)).of(page.url);
    }
  }
  content_of_text(document, page.url);
  text_digest(document);
  looks_like_html(document);
  is_xhtml_or_svg(document);
  for_each_header_link(document, [](std::string_view, LinkKind) {});
  refresh_target(document);
  robots_header_forbids_links(document, "seine");
  return 0;
}
