#include "crawler/parse/html/located_links.hpp"

#include <utility>

#include "crawler/parse/html/character_references.hpp"
#include "crawler/parse/html/css_urls.hpp"
#include "crawler/parse/html/header_directives.hpp"
#include "crawler/parse/html/markup_scan.hpp"
#include "crawler/parse/html/page_links.hpp"
#include "crawler/parse/html/page_outline.hpp"
#include "crawler/parse/html/srcset.hpp"
#include "frontier/url/percent.hpp"
#include "frontier/url/route.hpp"

namespace seine::html {
namespace {

using Language = LinkedDocument::Language;

// Replacements of pieces of one text.
class Edits {
 public:
  explicit Edits(std::string_view text) : text_(text) {}

  void replace(std::string_view piece, std::string with) { edits_.emplace_back(piece, std::move(with)); }
  bool empty() const { return edits_.empty(); }

  std::string result() {
    std::ranges::stable_sort(edits_, {}, [](const auto& edit) { return edit.first.data(); });
    std::string out;
    const char* done = text_.data();
    for (const auto& [piece, with] : edits_) {
      if (piece.data() < done) continue;
      out.append(done, piece.data()).append(with);
      done = piece.data() + piece.size();
    }
    return out.append(done, text_.data() + text_.size());
  }

 private:
  std::string_view text_;
  std::vector<std::pair<std::string_view, std::string>> edits_;
};

class LineCounter {
 public:
  LineCounter(std::string_view text, std::uint32_t first) : at_(text.data()), line_(first) {}

  // The pieces come in their order.
  std::uint32_t line_of(std::string_view piece) {
    if (piece.data() > at_) line_ += std::count(std::exchange(at_, piece.data()), piece.data(), '\n');
    return line_;
  }

 private:
  const char* at_;
  std::uint32_t line_;
};

// It then means the same in an attribute, a srcset and a string of CSS.
std::string safe_in_any_syntax(std::string_view url) {
  return percent::encode(
      url, [](char c) { return c > ' ' && std::string_view("\"'<>\\`").find(c) == ascii::npos; });
}

std::string as_attribute(std::string_view value, bool is_quoted) {
  std::string text;
  for (const char c : value) {
    if (c == '&') {
      text += "&amp;";
    } else if (c == '"' || c == '\'' || c == '<' || c == '>' || (!is_quoted && ascii::is_space(c))) {
      text += "&#" + std::to_string(c) + ';';
    } else {
      text += c;
    }
  }
  return text;
}

class LinkWalk {
 public:
  LinkWalk(const LinkedDocument& document, const ReplaceLink& visit) : document_(document), visit_(visit) {}

  void walk_markup(std::string_view text, bool xml, std::string base, std::uint32_t first_line,
                   Edits& edits) {
    Findings found = scan_markup(text, {.assets = true, .xml = xml});
    if (found.base && !found.base->empty()) {
      const UrlView outer(base);
      base = canonical_url(decode_references(*found.base), &outer).value_or(base);
      edits.replace(*found.base, "#");
    }
    // The order of one tag's attributes is not kept, and an attribute without a value has no place.
    std::erase_if(found.sources, [](const LinkSource& source) { return source.bytes.empty(); });
    std::ranges::stable_sort(found.sources, {}, [](const LinkSource& source) { return source.bytes.data(); });
    const std::vector<LinkTag> tags = link_tags_of(text, xml);
    auto tag = tags.begin();
    LineCounter lines(text, first_line);
    for (const LinkSource& source : found.sources) {
      while (tag != tags.end() && tag->markup.data() + tag->markup.size() <= source.bytes.data()) ++tag;
      LocatedLink link{.kind = source.kind, .line = lines.line_of(source.bytes)};
      const bool is_in_tag = tag != tags.end() && tag->markup.data() <= source.bytes.data();
      if (is_in_tag) {
        link.text = tag->text;
        link.rel = tag->rel;
      }
      if (walk_source(source, base, link, edits) && is_in_tag && tag->restricts_origin)
        lift_origin_rules(tag->markup, edits);
    }
  }

  void walk_css(std::string_view css, const std::string& base, LocatedLink link, Edits& edits) {
    LineCounter lines(css, link.line);
    for_each_css_url(css, [&](std::string_view url, std::string_view written) {
      link.line = lines.line_of(written);
      if (const auto with = visit(url, base, link)) edits.replace(written, '"' + *with + '"');
    });
  }

 private:
  // Returns whether it has changed anything.
  bool walk_source(const LinkSource& source, const std::string& base, const LocatedLink& link, Edits& outer) {
    const bool is_raw = source.syntax == Syntax::style_sheet ||
                        (source.syntax == Syntax::style && source.bytes.find("<![CDATA[") != ascii::npos);
    const std::string value = is_raw ? std::string(source.bytes) : decode_references(source.bytes);
    Edits edits(value);
    if (source.syntax == Syntax::url) {
      if (const auto with = visit(value, base, link)) edits.replace(value, *with);
    } else if (source.syntax == Syntax::srcset) {
      for (std::string_view rest = value; !rest.empty();) {
        const std::string_view url = take_srcset_url(rest);
        if (const auto with = visit(url, base, link)) edits.replace(url, *with);
      }
    } else if (source.syntax == Syntax::refresh) {
      const auto with = visit(refresh_target(value).value_or(""), base, link);
      if (with) edits.replace(value, value.substr(0, value.find_first_of(";,")) + "; url=" + *with);
    } else if (source.syntax != Syntax::document) {
      walk_css(value, base, link, edits);
    } else if (depth_ < max_srcdoc_depth) {
      ++depth_;
      walk_markup(value, false, base, link.line, edits);
      --depth_;
    }
    if (edits.empty()) return false;
    const char before = *(source.bytes.data() - 1);
    const bool is_quoted = before == '"' || before == '\'' || before == '>';
    outer.replace(source.bytes, is_raw ? edits.result() : as_attribute(edits.result(), is_quoted));
    return true;
  }

  std::optional<std::string> visit(std::string_view written, const std::string& base, LocatedLink link) {
    link.written = ascii::trim(written);
    const bool is_own_part = link.written.starts_with('#') && link.kind == LinkKind::asset;
    if (link.written.empty() || is_own_part || ascii::starts_with(link.written, "data:")) return {};
    if (++links_ > max_page_links) return {};
    std::string reference = link.written;
    document_.decoded.encode_query(reference);
    const UrlView base_url(base);
    link.error = append_canonical(reference, &base_url, link.url);
    if (document_.keeps_routes && link.kind != LinkKind::asset && link.error == UrlError::none)
      link.url += route_of(link.written);
    const std::optional<std::string> with = visit_(link);
    return with ? std::optional(safe_in_any_syntax(*with)) : std::nullopt;
  }

  // A file has no origin, and its text may have changed.
  static void lift_origin_rules(std::string_view markup, Edits& edits) {
    for (std::size_t at = 1; at < markup.size(); ++at) {
      const std::string_view rest = markup.substr(at);
      const bool may_begin_a_name = ascii::is_space(markup[at - 1]) || markup[at - 1] == '"';
      if (may_begin_a_name &&
          (ascii::starts_with(rest, "crossorigin") || ascii::starts_with(rest, "integrity=")))
        edits.replace(rest.substr(0, 1), "data-" + std::string(rest.substr(0, 1)));
    }
  }

  const LinkedDocument& document_;
  const ReplaceLink& visit_;
  int depth_ = 0;
  std::size_t links_ = 0;
};

Edits walk(const LinkedDocument& document, const ReplaceLink& visit) {
  const std::string& text = document.decoded.text;
  const std::string base(document.url.text());
  Edits edits(text);
  LinkWalk walker(document, visit);
  if (document.language == Language::css) {
    walker.walk_css(text, base, {.kind = LinkKind::asset, .line = 1}, edits);
  } else {
    walker.walk_markup(text, document.language == Language::xml, base, 1, edits);
  }
  return edits;
}

Language language_of(std::string_view content_type) {
  if (ascii::starts_with(ascii::trim(content_type), "text/css")) return Language::css;
  return is_xml(content_type) ? Language::xml : Language::html;
}

}  // namespace

LinkedDocument::LinkedDocument(std::string_view bytes, std::string_view content_type, UrlView its_url,
                               bool with_routes)
    : url(its_url),
      language(language_of(content_type)),
      decoded((language == Language::css ? decode_style_sheet : decode_page_text)(bytes, content_type)),
      keeps_routes(with_routes) {}

void for_each_link(const LinkedDocument& document, const std::function<void(const LocatedLink&)>& visit) {
  walk(document, [&](const LocatedLink& link) {
    visit(link);
    return std::nullopt;
  });
}

std::string with_links_replaced(const LinkedDocument& document, const ReplaceLink& replace) {
  return walk(document, replace).result();
}

}  // namespace seine::html
