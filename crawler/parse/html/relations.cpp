#include "crawler/parse/html/relations.hpp"

#include "crawler/parse/html/names.hpp"
#include "frontier/url/byte_set.hpp"

namespace seine::html {
namespace {

constexpr NameTable<bool> page_relations("alternate canonical next prev previous", true);
constexpr NameTable<bool> asset_relations(
    "stylesheet icon apple-touch-icon apple-touch-icon-precomposed apple-touch-startup-image mask-icon "
    "manifest preload modulepreload",
    true);

// Empty at the end.
std::string_view take_word(std::string_view& rest) {
  rest.remove_prefix(white_space.span(rest));
  const std::string_view word = rest.substr(0, white_space.span_outside(rest));
  rest.remove_prefix(word.size());
  return word;
}

}  // namespace

std::optional<LinkKind> kind_of_relation(std::string_view rel) {
  std::optional<LinkKind> kind;
  for (std::string_view word = take_word(rel); !word.empty(); word = take_word(rel)) {
    if (asset_relations[word]) return LinkKind::asset;
    if (page_relations[word]) kind = LinkKind::page;
    if (!kind && ascii::same(word, "prefetch")) kind = LinkKind::asset;
  }
  return kind;
}

bool has_relation(std::string_view rel, std::string_view word) {
  while (!rel.empty()) {
    if (ascii::same(take_word(rel), word)) return true;
  }
  return false;
}

}  // namespace seine::html
