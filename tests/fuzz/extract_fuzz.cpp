// The input is a page, then optionally byte 1 and its Content-Type.
#include <unicode/ustring.h>

#include <cstdint>
#include <cstdlib>

#include "crawler/extract/page.hpp"
#include "crawler/parse/html/located_links.hpp"
#include "crawler/parse/html/page_outline.hpp"

namespace {

using namespace seine;

void require_harmless_utf8(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  u_strFromUTF8(nullptr, 0, nullptr, text.data(), static_cast<int>(text.size()), &status);
  if (status == U_INVALID_CHAR_FOUND || text.find('\x1B') != std::string_view::npos) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  const std::string_view bytes = input.substr(0, input.rfind('\1'));
  const std::string_view content_type = input.substr(std::min(bytes.size() + 1, size));
  const UrlView url("https://example.org/a/b?c");

  const extract::Page page(bytes, content_type, url, size % 2 == 0);
  require_harmless_utf8(page.write(extract::TextFormat::markdown));
  require_harmless_utf8(page.write(extract::TextFormat::plain));
  require_harmless_utf8(page.metadata.title);

  const html::LinkedDocument document(bytes, content_type, url);
  html::with_links_replaced(document, [](const html::LocatedLink& link) {
    require_harmless_utf8(link.text);
    return link.url + "\"&";
  });
  html::anchors_of(document.decoded.text, false);
  require_harmless_utf8(html::title_of(document.decoded.text, false));
  return 0;
}
