#include "crawler/parse/media_type.hpp"

#include "base/ascii.hpp"

namespace seine {

std::string media_type_of(std::string_view content_type) {
  constexpr std::size_t longest = 255;  // RFC 6838, section 4.2
  const std::string_view type = ascii::trim(content_type.substr(0, content_type.find_first_of(";,")));
  const bool plain = std::all_of(type.begin(), type.end(), [](char c) { return c > ' ' && c < 0x7F; });
  if (!plain || type.size() > longest || type.find('/') == std::string_view::npos) return {};
  return ascii::lower(type);
}

Format format_of(std::string_view type) {
  if (type == "text/html" || type == "application/xhtml+xml") return Format::html;
  if (type == "image/svg+xml") return Format::svg;
  if (type == "text/css") return Format::css;
  const bool silent =
      type.empty() || type == "unknown/unknown" || type == "application/unknown" || type == "*/*";
  return silent ? Format::unknown : Format::other;
}

bool is_text(std::string_view type) {
  return type.starts_with("text/") || type.ends_with("xml") || type.ends_with("json") ||
         type.ends_with("script");
}

bool suggests_sitemap(std::string_view type, std::string_view url) {
  return (type.ends_with("xml") && !type.starts_with("image/")) || url.ends_with(".xml.gz");
}

}  // namespace seine
