#include "crawler/parse/sitemap/xml_repair.hpp"

#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "frontier/url/byte_set.hpp"
#include "frontier/url/percent.hpp"

namespace seine {
namespace {

constexpr auto may_need_repair = [] {
  std::array<bool, 256> table{};
  for (int c = 0; c < 256; ++c) {
    table[c] =
        c >= 0x80 || c == '&' || c == '!' || c == ']' || (c < ' ' && c != '\t' && c != '\n' && c != '\r');
  }
  return table;
}();

// The length of the UTF-8 character that `text` begins with, or 0.
std::size_t character_length(std::string_view text) {
  std::size_t length = 0;
  UChar32 c = 0;
  U8_NEXT(text.data(), length, text.size(), c);  // NOLINT(bugprone-*): ICU's macro
  return c < 0 ? 0 : length;
}

}  // namespace

bool XmlRepair::begins_reference(std::string_view text) const {
  constexpr std::size_t longest_name = 32;
  static constexpr ByteSet name_bytes = digits_and_letters.with("#_-.");
  const std::string_view after = text.substr(1, longest_name);
  const std::string_view name = after.substr(0, name_bytes.span(after));
  if (!after.substr(name.size()).starts_with(';')) return false;
  return keep_entities_ || name.starts_with('#') || name == "amp" || name == "lt" || name == "gt" ||
         name == "quot" || name == "apos";
}

void XmlRepair::append(std::string_view piece, std::string& out) {
  while (true) {
    const auto odd = std::find_if(piece.begin(), piece.end(),
                                  [](char c) { return may_need_repair[static_cast<std::uint8_t>(c)]; });
    out.append(piece.begin(), odd);
    piece = {odd, piece.end()};
    if (piece.empty()) return;

    const char c = piece.front();
    const std::size_t length = character_length(piece);
    if (length == 0) {
      percent::append_escape(c, out);
    } else if (length == 1 && c < ' ') {
      out += ' ';
    } else if (c == '&' && !in_cdata_ && !begins_reference(piece)) {
      out += "&amp;";
    } else {
      if (piece.starts_with("![CDATA[") && out.ends_with('<')) in_cdata_ = true;
      if (piece.starts_with("]]>")) in_cdata_ = false;
      out += piece.substr(0, length);
    }
    piece.remove_prefix(std::max<std::size_t>(length, 1));
  }
}

}  // namespace seine
