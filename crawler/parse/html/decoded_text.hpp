// A whole document as UTF-8, for the commands that read its text. A crawl decodes only the links.
#pragma once

#include "crawler/parse/html/encoding.hpp"

namespace seine::html {

struct DecodedText {
  std::string text;  // without a byte order mark
  const Encoding* encoding;

  // As a browser does with a link in this document.
  void encode_query(std::string& url) const;
};

// `content_type` is the whole header, and may be empty.
DecodedText decode_page_text(std::string_view bytes, std::string_view content_type);
DecodedText decode_style_sheet(std::string_view bytes, std::string_view content_type);

// Whether the header names XML, which is read by other rules than HTML.
bool is_xml(std::string_view content_type);

}  // namespace seine::html
