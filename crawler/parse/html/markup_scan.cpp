#include "crawler/parse/html/markup_scan.hpp"

#include "crawler/parse/html/character_references.hpp"
#include "crawler/parse/html/encoding_choice.hpp"
#include "crawler/parse/html/foreign_content.hpp"
#include "crawler/parse/html/header_directives.hpp"
#include "crawler/parse/html/tokenizer.hpp"
#include "crawler/robots/product_token.hpp"

namespace seine::html {
namespace {

// Scripts keep flags and names of colours in the same attributes.
bool may_name_a_file(std::string_view value) {
  return value.find_first_of("./") != ascii::npos && value.find_first_of("{<") == ascii::npos;
}

// The part of tree construction (section 13.2.6) that decides what a tag means.
class MarkupScan {
 public:
  MarkupScan(std::string_view page, const ScanOptions& options) : tokenizer_(page), options_(options) {}

  Findings run() && {
    findings_.sources.reserve(256);
    while (tokenizer_.next(mode(), tag_)) {
      if (tag_.is_end) {
        close_element();
      } else {
        open_element();
      }
    }
    return std::move(findings_);
  }

 private:
  Tokenizer::Mode mode() const {
    if (options_.xml) return Tokenizer::Mode::xml;
    if (foreign_.inside()) return Tokenizer::Mode::foreign;
    return options_.assets || in_template() ? Tokenizer::Mode::html : Tokenizer::Mode::skim;
  }

  bool in_template() const { return open_templates_ > 0; }

  void close_element() {
    if (!foreign_.close(tag_) && tag_.element == Element::template_ && in_template()) --open_templates_;
  }

  void open_element() {
    const Namespace space = foreign_.open(tag_);
    if (space == Namespace::html) {
      note_html_links();
      if (options_.assets) note_html_assets();
    } else if (space == Namespace::svg) {
      note_svg_links();
    }
    note(Attribute::style, LinkKind::asset, Syntax::style);

    if (space == Namespace::html && !options_.xml) {
      read_html_content();
    } else if (tag_.element == Element::style && space != Namespace::mathml && !tag_.self_closing) {
      note({tokenizer_.take_foreign_text(), Syntax::style, LinkKind::asset});
    }
  }

  void read_html_content() {
    switch (tag_.element) {
      case Element::script:
        return tokenizer_.skip_script();
      case Element::style:
        return note({tokenizer_.take_raw_text(tag_.name), Syntax::style_sheet, LinkKind::asset});
      case Element::iframe:
      case Element::raw_text:
        tokenizer_.take_raw_text(tag_.name);
        return;
      case Element::plaintext:
        tokenizer_ = Tokenizer({});
        return;
      default:
        return;
    }
  }

  void note_html_links() {
    switch (tag_.element) {
      case Element::a:
      case Element::area:
        return note_anchor(Attribute::href);
      case Element::iframe:
        note(Attribute::src, LinkKind::page);
        note_lazy(Attribute::lazy_src, LinkKind::page);
        return note(Attribute::srcdoc, LinkKind::page, Syntax::document);
      case Element::frame:
        return note(Attribute::src, LinkKind::page);
      case Element::link:
        return note_link_element();
      case Element::base:
        if (!findings_.base && tag_.has(Attribute::href) && !in_template())
          findings_.base = tag_[Attribute::href];
        return;
      case Element::meta:
        return note_meta();
      case Element::template_:
        return open_template();
      default:
        return;
    }
  }

  void note_html_assets() {
    const bool is_css = tag_[Attribute::lazy_background].find('(') != ascii::npos;
    note_lazy(Attribute::lazy_background, LinkKind::asset, is_css ? Syntax::style : Syntax::url);
    switch (tag_.element) {
      case Element::image:  // the parser reads it as img
      case Element::img:
      case Element::source:
        note(Attribute::src, LinkKind::asset);
        note(Attribute::srcset, LinkKind::asset, Syntax::srcset);
        note_lazy(Attribute::lazy_src, LinkKind::asset);
        return note_lazy(Attribute::lazy_srcset, LinkKind::asset, Syntax::srcset);
      case Element::video:
        note(Attribute::src, LinkKind::asset);
        note(Attribute::poster, LinkKind::asset);
        note_lazy(Attribute::lazy_src, LinkKind::asset);
        return note_lazy(Attribute::lazy_poster, LinkKind::asset);
      case Element::script:
      case Element::player:
        note(Attribute::src, LinkKind::asset);
        return note_lazy(Attribute::lazy_src, LinkKind::asset);
      case Element::input:
        if (tag_.has_keyword(Attribute::type, "image")) note(Attribute::src, LinkKind::asset);
        return;
      case Element::object:
        return note(Attribute::data, LinkKind::asset);
      case Element::backdrop:
        return note(Attribute::background, LinkKind::asset);
      default:
        return;
    }
  }

  void note_svg_links() {
    const Attribute href = tag_.has(Attribute::href) ? Attribute::href : Attribute::xlink_href;
    switch (tag_.element) {
      case Element::a:
        return note_anchor(href);
      case Element::fe_image:
      case Element::image:
      case Element::script:
      case Element::use:
        return note(href, LinkKind::asset);
      default:
        return;
    }
  }

  void note_link_element() {
    const std::optional<LinkKind> kind = kind_of_relation(decode_references(tag_[Attribute::rel]));
    if (kind) note(Attribute::href, *kind);
    if (kind == LinkKind::asset) note(Attribute::imagesrcset, LinkKind::asset, Syntax::srcset);
  }

  void note_meta() {
    if (findings_.meta_encoding == nullptr) findings_.meta_encoding = meta_encoding(tag_);
    if (in_template()) return;
    if (tag_.has_keyword(Attribute::http_equiv, "refresh")) {
      note(Attribute::content, LinkKind::redirect, Syntax::refresh);
    }
    if (tag_.has_keyword(Attribute::name, "referrer"))
      update_referrer_policy(tag_[Attribute::content], findings_.referrer_policy);
    if (tag_.has_keyword(Attribute::name, "robots") || tag_.has_keyword(Attribute::name, program_token) ||
        (!options_.agent.empty() && tag_.has_keyword(Attribute::name, options_.agent))) {
      findings_.nofollow |=
          robots_header_forbids_links(decode_references(tag_[Attribute::content]), options_.agent);
    }
  }

  // What a template holds is no part of the page, unless it is a shadow root: that is shown.
  void open_template() {
    if (options_.xml && tag_.self_closing) return;
    const bool shown = tag_.has_keyword(Attribute::shadowrootmode, "open") ||
                       tag_.has_keyword(Attribute::shadowrootmode, "closed");
    if (in_template() || !shown) ++open_templates_;
  }

  // An empty value is a link only on an anchor, where it leads to the base. Browsers fetch no other.
  void note_anchor(Attribute attribute) {
    if (tag_.has(attribute)) note({tag_[attribute], Syntax::url, LinkKind::page, own_policy()});
  }
  void note(Attribute attribute, LinkKind kind, Syntax syntax = Syntax::url) {
    if (!ascii::trim(tag_[attribute]).empty()) note({tag_[attribute], syntax, kind, own_policy()});
  }
  void note_lazy(Attribute attribute, LinkKind kind, Syntax syntax = Syntax::url) {
    if (may_name_a_file(tag_[attribute])) note(attribute, kind, syntax);
  }
  ReferrerPolicy own_policy() const {
    ReferrerPolicy policy = ReferrerPolicy::unset;
    if (tag_.has(Attribute::referrerpolicy)) update_referrer_policy(tag_[Attribute::referrerpolicy], policy);
    return tag_.has(Attribute::rel) && has_relation(tag_[Attribute::rel], "noreferrer")
               ? ReferrerPolicy::no_referrer
               : policy;
  }
  void note(const LinkSource& source) {
    if (!in_template() && (options_.assets || source.kind != LinkKind::asset))
      findings_.sources.push_back(source);
  }

  Tokenizer tokenizer_;
  const ScanOptions& options_;
  Tag tag_;
  ForeignContent foreign_;
  std::size_t open_templates_ = 0;
  Findings findings_;
};

}  // namespace

Findings scan_markup(std::string_view page, const ScanOptions& options) {
  return MarkupScan(page, options).run();
}

}  // namespace seine::html
