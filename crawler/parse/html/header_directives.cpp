#include "crawler/parse/html/header_directives.hpp"

#include "base/ascii.hpp"
#include "crawler/parse/html/names.hpp"
#include "crawler/robots/product_token.hpp"
#include "frontier/url/byte_set.hpp"

namespace seine {
namespace {

constexpr ByteSet directive_separators = white_space.with(",;");
constexpr ByteSet directive_ends = directive_separators.with(":");
constexpr ByteSet delay_bytes("0123456789.");

// Any other word before a colon names a crawler.
constexpr html::NameTable<bool> takes_a_value(
    "max-snippet max-image-preview max-video-preview unavailable_after", true);

void skip(const ByteSet& bytes, std::string_view& rest) { rest.remove_prefix(bytes.span(rest)); }

bool line_forbids_links(std::string_view rest, std::string_view agent) {
  bool meant_for_us = true;
  bool is_value = false;  // as "none" is in "max-image-preview: none"
  for (skip(directive_separators, rest); !rest.empty(); skip(directive_separators, rest)) {
    const std::string_view word = rest.substr(0, directive_ends.span_outside(rest));
    rest.remove_prefix(word.size());
    skip(white_space, rest);
    if (!rest.starts_with(':')) {
      if (meant_for_us && !is_value && (ascii::same(word, "nofollow") || ascii::same(word, "none")))
        return true;
      is_value = false;
      continue;
    }
    rest.remove_prefix(1);
    if (word.empty() || ascii::is_digit(word.front())) continue;  // the time of day in a date
    is_value = takes_a_value[word];
    if (is_value) continue;
    meant_for_us = ascii::same(word, agent) || ascii::same(word, program_token) ||
                   ascii::same(word, "robots") || word == "*";
  }
  return false;
}

// Where a policy has two names, the second is an older one that the HTML standard keeps for the meta element.
constexpr html::NameTable<ReferrerPolicy> referrer_policies{
    {"no-referrer never", ReferrerPolicy::no_referrer},
    {"no-referrer-when-downgrade", ReferrerPolicy::no_referrer_when_downgrade},
    {"same-origin", ReferrerPolicy::same_origin},
    {"origin", ReferrerPolicy::origin},
    {"strict-origin", ReferrerPolicy::strict_origin},
    {"origin-when-cross-origin origin-when-crossorigin", ReferrerPolicy::origin_when_cross_origin},
    {"strict-origin-when-cross-origin default", ReferrerPolicy::strict_origin_when_cross_origin},
    {"unsafe-url always", ReferrerPolicy::unsafe_url},
};

constexpr html::NameTable<bool> page_relations("alternate canonical next prev previous", true);
constexpr html::NameTable<bool> asset_relations(
    "stylesheet icon apple-touch-icon apple-touch-icon-precomposed apple-touch-startup-image mask-icon "
    "manifest preload modulepreload",
    true);

// Empty at the end.
std::string_view take_relation(std::string_view& rest) {
  skip(white_space, rest);
  const std::string_view word = rest.substr(0, white_space.span_outside(rest));
  rest.remove_prefix(word.size());
  return word;
}

// Takes what stands before the next of `ends` that is outside a quoted string.
std::string_view take_unquoted(std::string_view& rest, std::string_view ends) {
  std::size_t at = 0;
  for (bool quoted = false; at < rest.size() && (quoted || ends.find(rest[at]) == ascii::npos); ++at) {
    if (rest[at] == '"') quoted = !quoted;
    if (quoted && rest[at] == '\\') ++at;
  }
  const std::string_view piece = rest.substr(0, at);
  rest.remove_prefix(piece.size());
  return piece;
}

}  // namespace

void update_referrer_policy(std::string_view value, ReferrerPolicy& policy) {
  while (!value.empty()) {
    const std::string_view word = ascii::trim(ascii::take_until(value, ','));
    if (!word.empty() && referrer_policies[word] != ReferrerPolicy::unset) policy = referrer_policies[word];
  }
}

std::optional<LinkKind> kind_of_relation(std::string_view rel) {
  std::optional<LinkKind> kind;
  for (std::string_view word = take_relation(rel); !word.empty(); word = take_relation(rel)) {
    if (asset_relations[word]) return LinkKind::asset;
    if (page_relations[word]) kind = LinkKind::page;
    if (!kind && ascii::same(word, "prefetch")) kind = LinkKind::asset;
  }
  return kind;
}

bool has_relation(std::string_view rel, std::string_view word) {
  while (!rel.empty()) {
    if (ascii::same(take_relation(rel), word)) return true;
  }
  return false;
}

// RFC 8288, section 3. The first `rel` counts, and a link with an `anchor` belongs to another document.
void for_each_header_link(std::string_view value,
                          const std::function<void(std::string_view, LinkKind)>& visit) {
  for (skip(directive_separators, value); value.starts_with('<'); skip(directive_separators, value)) {
    const std::string_view target = ascii::take_until(value, '>').substr(1);
    std::optional<std::string_view> rel;
    bool has_anchor = false;
    for (take_unquoted(value, ";,"); value.starts_with(';');) {
      value.remove_prefix(1);
      std::string_view parameter = take_unquoted(value, ";,");
      const std::string_view name = ascii::trim(ascii::take_until(parameter, '='));
      parameter = ascii::trim(parameter);
      if (parameter.starts_with('"') || parameter.starts_with('\''))
        parameter = parameter.substr(1, parameter.find(parameter.front(), 1) - 1);
      if (!rel && ascii::same(name, "rel")) rel = parameter;
      has_anchor |= ascii::same(name, "anchor") && !parameter.empty() && !parameter.starts_with('#');
    }
    if (const auto kind = kind_of_relation(rel.value_or("")); kind && !has_anchor) visit(target, *kind);
  }
}

bool robots_header_forbids_links(std::string_view x_robots_tag_value, std::string_view agent) {
  while (!x_robots_tag_value.empty()) {
    if (line_forbids_links(ascii::take_until(x_robots_tag_value, '\n'), agent)) return true;
  }
  return false;
}

// The HTML standard's "shared declarative refresh steps" (section 4.2.5.3).
std::optional<std::string> refresh_target(std::string_view value) {
  skip(white_space, value);
  if (delay_bytes.span(value) == 0) return std::nullopt;
  skip(delay_bytes, value);
  if (value.empty() || !directive_separators.has(value.front())) return std::nullopt;
  skip(white_space, value);
  if (value.starts_with(';') || value.starts_with(',')) value.remove_prefix(1);
  skip(white_space, value);

  if (ascii::starts_with(value, "url")) {
    const std::string_view after = ascii::trim(value.substr(3));
    if (after.starts_with('=')) value = ascii::trim(after.substr(1));
  }
  if (value.starts_with('"') || value.starts_with('\''))
    value = value.substr(1, value.find(value.front(), 1) - 1);
  if (ascii::trim(value).empty()) return std::nullopt;
  return std::string(value);
}

}  // namespace seine
