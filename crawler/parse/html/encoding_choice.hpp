// Where a document names its encoding: the HTML standard, section 13.2.3, and CSS Syntax, section 3.2.
// A function that returns a pointer returns null where it finds no label that it knows.
#pragma once

#include <string_view>

#include "crawler/parse/html/encoding.hpp"
#include "crawler/parse/html/tokenizer.hpp"

namespace seine::html {

// Removes the mark from `bytes`.
const Encoding* take_byte_order_mark(std::string_view& bytes);

// That of a byte order mark, which is removed, or else of the Content-Type header. Nothing overrules it.
const Encoding* take_certain_encoding(std::string_view& bytes, std::string_view content_type);

const Encoding* meta_encoding(const Tag& meta);
const Encoding* xml_declaration_encoding(std::string_view bytes);
const Encoding* css_charset_encoding(std::string_view bytes);

// What the first 1,024 bytes of a page say. A meta element, however late, overrules it.
const Encoding* prescan_encoding(std::string_view bytes);

// For a page that names none: UTF-8 if it has such characters and nothing else, otherwise windows-1252.
const Encoding& undeclared_encoding(std::string_view bytes);

}  // namespace seine::html
