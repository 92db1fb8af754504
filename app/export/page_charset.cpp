#include "app/export/page_charset.hpp"

#include <algorithm>

#include "crawler/parse/html/encoding_choice.hpp"
#include "crawler/parse/media_type.hpp"

namespace seine {
namespace {

using Family = html::Encoding::Family;

// JSON may not begin with a byte order mark.
bool may_be_marked(std::string_view type) { return is_text(type) && !type.ends_with("json"); }

// How a program reads the file. Null where that is anyone's guess.
const html::Encoding* encoding_without_header(std::string_view type, std::string_view body) {
  if (type == "text/html") return html::prescan_encoding(body);
  if (type == "text/css") return html::css_charset_encoding(body);
  const html::Encoding* declared = html::xml_declaration_encoding(body);
  return declared != nullptr ? declared : html::find_encoding("utf-8");
}

}  // namespace

bool declares_utf8(std::string_view content_type, std::string_view text) {
  const html::Encoding* declared = encoding_without_header(media_type_of(content_type), text);
  return declared != nullptr && declared->family == Family::utf8;
}

void keep_charset(std::string_view content_type, std::string& body) {
  const std::string type = media_type_of(content_type);
  std::string_view text = body;
  if (!may_be_marked(type) || html::take_byte_order_mark(text) != nullptr) return;
  const html::Encoding* sent = html::take_certain_encoding(text, content_type);
  if (sent == nullptr || sent->family == Family::replacement || sent == encoding_without_header(type, text))
    return;
  if (sent->family != Family::utf16) {
    // Servers give their default type and charset to binary files too.
    if (type != "text/html" && text.find('\0') != std::string_view::npos) return;
    // ISO-2022-JP is written in ASCII, with escapes.
    if (std::all_of(text.begin(), text.end(), [](unsigned char c) { return c < 0x80 && c != '\x1B'; }))
      return;
  }
  body = "\xEF\xBB\xBF" + (sent->family == Family::utf8 ? body : html::Transcoder(*sent).decode(text));
}

}  // namespace seine
