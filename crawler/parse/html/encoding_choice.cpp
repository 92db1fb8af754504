#include "crawler/parse/html/encoding_choice.hpp"

#include <unicode/utf8.h>

namespace seine::html {
namespace {

using namespace std::string_view_literals;

using ascii::npos;
constexpr std::size_t prescan_length = 1024;

// The encoding that `key=label` names in `text`: "extracting a character encoding from a meta element".
const Encoding* labelled(std::string_view text, std::string_view key) {
  const std::string lower = ascii::lower(text);
  for (std::size_t at = lower.find(key); at != npos; at = lower.find(key, at + 1)) {
    std::string_view rest = text.substr(at + key.size());
    while (!rest.empty() && ascii::is_space(rest.front())) rest.remove_prefix(1);
    if (!rest.starts_with('=')) continue;
    rest = ascii::trim(rest.substr(1));
    if (!rest.starts_with('"') && !rest.starts_with('\'')) {
      return find_encoding(rest.substr(0, rest.find_first_of("; \t\n\f\r")));
    }
    const std::size_t end = rest.find(rest.front(), 1);
    return end == npos ? nullptr : find_encoding(rest.substr(1, end - 1));
  }
  return nullptr;
}

// A label that could be read as ASCII was not written in UTF-16, whatever it says.
const Encoding* as_read_in_ascii(const Encoding* encoding) {
  return encoding != nullptr && encoding->family == Encoding::Family::utf16 ? find_encoding("utf-8")
                                                                            : encoding;
}

}  // namespace

const Encoding* take_byte_order_mark(std::string_view& bytes) {
  constexpr std::pair<std::string_view, std::string_view> marks[] = {
      {"\xEF\xBB\xBF", "utf-8"}, {"\xFE\xFF", "utf-16be"}, {"\xFF\xFE", "utf-16le"}};
  for (const auto& [mark, label] : marks) {
    if (!bytes.starts_with(mark)) continue;
    bytes.remove_prefix(mark.size());
    return find_encoding(label);
  }
  return nullptr;
}

const Encoding* take_certain_encoding(std::string_view& bytes, std::string_view content_type) {
  const Encoding* marked = take_byte_order_mark(bytes);
  return marked != nullptr ? marked : labelled(content_type, "charset");
}

const Encoding* meta_encoding(const Tag& meta) {
  const Encoding* encoding = meta.has(Attribute::charset) ? find_encoding(meta[Attribute::charset]) : nullptr;
  if (encoding == nullptr && meta.has_keyword(Attribute::http_equiv, "content-type")) {
    encoding = labelled(meta[Attribute::content], "charset");
  }
  return as_read_in_ascii(encoding);
}

const Encoding* xml_declaration_encoding(std::string_view bytes) {
  if (bytes.starts_with("<\0?\0x\0"sv)) return find_encoding("utf-16le");
  if (bytes.starts_with("\0<\0?\0x"sv)) return find_encoding("utf-16be");
  if (!bytes.starts_with("<?xml")) return nullptr;
  bytes = bytes.substr(0, prescan_length);
  return as_read_in_ascii(labelled(bytes.substr(0, bytes.find('>')), "encoding"));
}

const Encoding* css_charset_encoding(std::string_view bytes) {
  constexpr std::string_view opening = "@charset \"";
  if (!bytes.starts_with(opening)) return nullptr;
  std::string_view rest = bytes.substr(opening.size(), prescan_length);
  const std::string_view label = ascii::take_until(rest, '"');
  return rest.starts_with(';') ? as_read_in_ascii(find_encoding(label)) : nullptr;
}

const Encoding* prescan_encoding(std::string_view bytes) {
  // The prescan knows no raw text: it finds a meta tag inside a script too.
  Tokenizer tokenizer(bytes.substr(0, prescan_length));
  for (Tag tag; tokenizer.next(Tokenizer::Mode::skim, tag);) {
    if (tag.element != Element::meta || tag.is_end) continue;
    if (const Encoding* encoding = meta_encoding(tag)) return encoding;
  }
  return xml_declaration_encoding(bytes);
}

const Encoding& undeclared_encoding(std::string_view bytes) {
  const auto* text = reinterpret_cast<const std::uint8_t*>(bytes.data());
  const auto length = static_cast<std::int32_t>(bytes.size());
  bool utf8 = false;
  for (std::int32_t at = 0; at < length;) {
    UChar32 code = 0;
    U8_NEXT(text, at, length, code);
    if (code < 0 && at < length) return *find_encoding("windows-1252");  // a body may be cut mid-character
    utf8 = utf8 || code >= 0x80;
  }
  return *find_encoding(utf8 ? "utf-8" : "windows-1252");
}

}  // namespace seine::html
