#include "base/ascii.hpp"
#include "crawler/parse/html/encoding_choice.hpp"
#include "crawler/parse/html/page_links.hpp"
#include "crawler/parse/html/tokenizer.hpp"
#include "frontier/url/byte_set.hpp"

namespace seine {
namespace {

std::string decoded_start(std::string_view bytes, std::size_t length) {
  bytes = bytes.substr(0, length);
  const html::Encoding* marked = html::take_byte_order_mark(bytes);
  return ascii::lower(marked != nullptr ? html::Transcoder(*marked).decode(bytes) : bytes);
}

}  // namespace

bool is_xhtml_or_svg(std::string_view first_bytes) {
  const std::string start = decoded_start(first_bytes, 16 << 10);
  html::Tag root;
  return ascii::trim(start).starts_with('<') &&
         html::Tokenizer(start).next(html::Tokenizer::Mode::xml, root) &&
         (root.name == "html" || root.name == "svg");
}

bool looks_like_html(std::string_view first_bytes) {
  constexpr std::size_t resource_header_length = 1445;  // MIME Sniffing, section 5.2
  static constexpr ByteSet name_bytes = digits_and_letters.with("-");

  const std::string start = decoded_start(first_bytes, resource_header_length);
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
