#include "crawler/html/encoding_choice.hpp"
#include "crawler/html/page_links.hpp"
#include "frontier/ascii.hpp"
#include "frontier/url/byte_set.hpp"

namespace seine {

bool looks_like_html(std::string_view first_bytes) {
  constexpr std::size_t resource_header_length = 1445;  // MIME Sniffing, section 5.2
  static constexpr ByteSet name_bytes = digits_and_letters.with("-");

  first_bytes = first_bytes.substr(0, resource_header_length);
  const html::Encoding* marked = html::take_byte_order_mark(first_bytes);
  const std::string start =
      ascii::lower(marked != nullptr ? html::Transcoder(*marked).decode(first_bytes) : first_bytes);
  const std::string_view text = ascii::trim(start);

  if (text.starts_with("<?xml")) return text.find("<html") != std::string_view::npos;
  if (text.starts_with("<!--") || text.starts_with("<!doctype html")) return true;
  if (text.size() < 2 || text[0] != '<' || !ascii::is_letter(text[1])) return false;
  // "<https://example.org/>" and "<name@example.org>" start plain text.
  const std::string_view after_name = text.substr(1 + name_bytes.span(text.substr(1)));
  return !after_name.empty() &&
         (ascii::is_space(after_name[0]) || after_name[0] == '>' || after_name[0] == '/');
}

}  // namespace seine
