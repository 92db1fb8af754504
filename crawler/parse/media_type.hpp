#pragma once

#include <string>
#include <string_view>

namespace seine {

// "text/html" of "Text/HTML; charset=utf-8". Empty where the header names no type.
std::string media_type_of(std::string_view content_type);

// As far as finding links goes.
enum class Format { html, svg, css, unknown, other };

// `unknown` is a type that says nothing, so that only the body can tell (MIME Sniffing, section 7).
Format format_of(std::string_view media_type);

bool is_text(std::string_view media_type);

// Whether a document that nothing announced as a sitemap is worth a look.
bool suggests_sitemap(std::string_view type, std::string_view url);

}  // namespace seine
