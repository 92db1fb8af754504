#include "crawler/parse/html/decoded_text.hpp"

#include "crawler/parse/html/encoding_choice.hpp"
#include "crawler/parse/html/markup_scan.hpp"
#include "frontier/url/byte_set.hpp"

namespace seine::html {
namespace {

DecodedText decoded_as(const Encoding& encoding, std::string_view bytes) {
  return {encoding.family == Encoding::Family::replacement ? "" : Transcoder(encoding).decode(bytes),
          &encoding};
}

}  // namespace

void DecodedText::encode_query(std::string& url) const {
  if (!is_ascii(url)) Transcoder(*encoding).encode_query(url);
}

DecodedText decode_page_text(std::string_view bytes, std::string_view content_type) {
  const Encoding* encoding = take_certain_encoding(bytes, content_type);
  if (encoding == nullptr && is_xml(content_type)) {
    encoding = xml_declaration_encoding(bytes);
    if (encoding == nullptr) encoding = find_encoding("utf-8");
  }
  if (encoding == nullptr) encoding = scan_markup(bytes, {}).meta_encoding;
  if (encoding == nullptr) encoding = prescan_encoding(bytes);
  return decoded_as(encoding != nullptr ? *encoding : undeclared_encoding(bytes), bytes);
}

DecodedText decode_style_sheet(std::string_view bytes, std::string_view content_type) {
  const Encoding* encoding = take_certain_encoding(bytes, content_type);
  if (encoding == nullptr) encoding = css_charset_encoding(bytes);
  return decoded_as(encoding != nullptr ? *encoding : *find_encoding("utf-8"), bytes);
}

bool is_xml(std::string_view content_type) {
  const std::string type = ascii::lower(ascii::trim(ascii::take_until(content_type, ';')));
  return type.ends_with("+xml") || type.ends_with("/xml");
}

}  // namespace seine::html
