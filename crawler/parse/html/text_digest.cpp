#include "crawler/parse/html/text_digest.hpp"

#include <seine/hash.hpp>

#include "crawler/parse/html/character_references.hpp"
#include "crawler/parse/html/tokenizer.hpp"

namespace seine {
namespace {

void append_visible(std::string_view text, std::string& out) {
  std::string decoded;
  if (text.find('&') != ascii::npos) text = decoded = html::decode_references(text);
  std::ranges::remove_copy_if(text, std::back_inserter(out), ascii::is_space);
}

// What lies between two tags may hold comments and declarations.
void append_between_tags(std::string_view text, std::string& out) {
  for (std::size_t at = text.find('<'); at != ascii::npos; at = text.find('<', at)) {
    const std::string_view markup = text.substr(at++);
    if (!markup.starts_with("<!") && !markup.starts_with("<?")) continue;
    append_visible(text.substr(0, at - 1), out);
    const std::string_view closing = markup.starts_with("<!--") ? "-->" : ">";
    const std::size_t end = markup.find(closing, 2);
    text = end == ascii::npos ? "" : markup.substr(end + closing.size());
    at = 0;
  }
  append_visible(text, out);
}

}  // namespace

std::uint64_t text_digest(std::string_view page) {
  std::string text;
  html::Tokenizer tokenizer(page);
  std::string_view rest = page;
  for (html::Tag tag; tokenizer.next(html::Tokenizer::Mode::html, tag); rest = tokenizer.rest()) {
    append_between_tags(rest.substr(0, tag.name.data() - rest.data() - (tag.is_end ? 2 : 1)), text);
    if (tag.is_end || tag.self_closing) continue;
    if (tag.element == html::Element::script) tokenizer.skip_script();
    if (tag.element == html::Element::style) tokenizer.take_raw_text(tag.name);
    if (tag.element == html::Element::raw_text) append_visible(tokenizer.take_raw_text(tag.name), text);
  }
  append_between_tags(rest, text);
  return hash_key(text).low;
}

}  // namespace seine
