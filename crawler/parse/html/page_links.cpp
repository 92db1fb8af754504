// The second step from a page to its links: decoding the pieces that markup_scan found.
#include "crawler/parse/html/page_links.hpp"

#include <utility>

#include "base/ascii.hpp"
#include "crawler/parse/html/character_references.hpp"
#include "crawler/parse/html/css_urls.hpp"
#include "crawler/parse/html/decoded_text.hpp"
#include "crawler/parse/html/encoding_choice.hpp"
#include "crawler/parse/html/header_directives.hpp"
#include "crawler/parse/html/markup_scan.hpp"
#include "crawler/parse/html/srcset.hpp"
#include "frontier/url/byte_set.hpp"
#include "frontier/url/canonical.hpp"
#include "frontier/url/route.hpp"

namespace seine {
namespace html {
namespace {

using Family = Encoding::Family;

// Not so url(#gradient) and <use href="#icon">, which point into the page whatever its base.
bool names_a_file(std::string_view asset) {
  asset = ascii::trim(asset);
  return !asset.empty() && asset.front() != '#' && !ascii::starts_with(asset, "data:");
}

// Fills a list up to the limits.
class BoundedList {
 public:
  explicit BoundedList(LinkList& out) : out_(out) {}

  bool full() const { return full_; }

  void add(std::string_view text, LinkKind kind, ReferrerPolicy policy = ReferrerPolicy::unset) {
    bytes_ += text.size();
    full_ = ++links_ > max_page_links || bytes_ > max_page_link_bytes;
    if (!full_) out_.add(text, kind, policy);
  }

 private:
  LinkList& out_;
  std::size_t links_ = 0;
  std::size_t bytes_ = 0;
  bool full_ = false;
};

// One page, or one srcdoc inside a page.
class Document {
 public:
  Document(std::string_view bytes, const PageContext& page, int depth)
      : bytes_(bytes), page_(page), depth_(depth) {
    scan();
    if (findings_.base) find_base(*findings_.base);
  }

  const std::string& base() const { return base_; }
  bool nofollow() const { return findings_.nofollow; }
  ReferrerPolicy referrer_policy() const { return findings_.referrer_policy; }

  // `list_base` is what the list's reader resolves links against.
  void list_links(BoundedList& out, std::string_view list_base) {
    out_ = &out;
    resolves_links_ = base_is_foreign_ || base_url().text() != list_base;
    for (const LinkSource& source : findings_.sources) {
      if (out.full()) break;
      source_policy_ = source.referrer_policy;
      if (source.syntax == Syntax::url && is_plain(source.bytes)) {
        add(source.bytes, source.kind);
      } else {
        list_source(source);
      }
    }
  }

  UrlView base_url() const { return base_.empty() ? page_.url : UrlView(base_); }

 private:
  // The same in every encoding, as nearly every link is.
  static bool is_plain(std::string_view bytes) {
    return !any_byte(bytes, [](auto byte) { return (byte <= 0) | (byte == '&'); });
  }

  void scan() {
    const ScanOptions options{page_.agent, page_.assets, is_xml(page_.content_type)};
    encoding_ = take_certain_encoding(bytes_, page_.content_type);
    if (encoding_ == nullptr && options.xml) encoding_ = xml_declaration_encoding(bytes_);
    if (encoding_ == nullptr && options.xml) encoding_ = find_encoding("utf-8");
    if (encoding_ == nullptr) {
      findings_ = scan_markup(bytes_, options);
      encoding_ = findings_.meta_encoding != nullptr ? findings_.meta_encoding : prescan_encoding(bytes_);
      if (markup_is_ascii()) return;
    } else if (markup_is_ascii()) {
      findings_ = scan_markup(bytes_, options);
      return;
    }
    if (encoding_->family != Family::replacement) decoded_ = transcoder().decode(bytes_);
    findings_ = scan_markup(decoded_, options);
  }

  bool markup_is_ascii() const {
    return encoding_ == nullptr || encoding_->family == Family::utf8 || encoding_->family == Family::legacy;
  }

  // A page that names no encoding is searched for one only if a link depends on it.
  Transcoder& transcoder() {
    if (!transcoder_) transcoder_.emplace(encoding_ != nullptr ? *encoding_ : undeclared_encoding(bytes_));
    return *transcoder_;
  }

  std::string text_of(std::string_view bytes, bool has_references = true) {
    std::string utf8;
    if (markup_is_ascii() && !is_ascii(bytes)) bytes = utf8 = transcoder().decode(bytes);
    return has_references ? decode_references(bytes) : std::string(bytes);
  }

  std::string with_encoded_query(std::string url) {
    if (!is_ascii(url)) transcoder().encode_query(url);
    return url;
  }

  // "Set the frozen base URL": one that cannot be parsed, data: and javascript: count as none.
  void find_base(std::string_view href) {
    const std::string text = with_encoded_query(text_of(href));
    const UrlError error = append_canonical(text, &page_.url, base_);
    const std::string_view trimmed = ascii::trim(text);
    base_is_foreign_ = (error == UrlError::other_scheme || error == UrlError::too_long) &&
                       !ascii::starts_with(trimmed, "data:") && !ascii::starts_with(trimmed, "javascript:");
  }

  void list_source(const LinkSource& source) {
    std::string text = text_of(source.bytes, source.syntax != Syntax::style_sheet);
    switch (source.syntax) {
      case Syntax::url:
        return add(with_encoded_query(std::move(text)), source.kind);
      case Syntax::srcset:
        for (std::string_view rest = text; !rest.empty();) {
          add(with_encoded_query(std::string(take_srcset_url(rest))), source.kind);
        }
        return;
      case Syntax::refresh:
        return list_refresh(text);
      case Syntax::document:
        return list_srcdoc(text);
      case Syntax::style:
      case Syntax::style_sheet:
        return for_each_css_url(text, [&](std::string_view url, auto) { add(url, source.kind); });
    }
  }

  // A browser obeys the first, and one in a frame moves only that frame.
  void list_refresh(std::string_view value) {
    std::optional<std::string> target = refresh_target(value);
    if (!target || std::exchange(has_refresh_, true)) return;
    add(with_encoded_query(std::move(*target)), depth_ == 0 ? LinkKind::redirect : LinkKind::page);
  }

  void list_srcdoc(std::string_view text) {
    if (depth_ == max_srcdoc_depth) return;
    const PageContext frame{base_url(), "text/html; charset=utf-8", page_.agent, page_.assets};
    Document inner(text, frame, depth_ + 1);
    inner.base_is_foreign_ |= base_is_foreign_ && inner.base_.empty();
    if (!inner.nofollow()) inner.list_links(*out_, resolves_links_ ? std::string_view() : frame.url.text());
  }

  void add(std::string_view text, LinkKind kind) {
    if (out_->full() || (kind == LinkKind::asset && !names_a_file(text))) return;
    if (!resolves_links_) return out_->add(text, kind, source_policy_);
    const UrlView base = base_url();
    // A link that does not resolve is listed as "about:invalid", which no base changes, and so is counted.
    out_->add(canonical_url_with_route(text, base_is_foreign_ ? nullptr : &base).value_or("about:invalid"),
              kind, source_policy_);
  }

  std::string_view bytes_;
  const PageContext& page_;
  int depth_;
  const Encoding* encoding_ = nullptr;  // null if the page names none
  std::optional<Transcoder> transcoder_;
  std::string decoded_;  // the whole page, where its markup is not ASCII
  Findings findings_;
  std::string base_;
  bool base_is_foreign_ = false;  // such as ftp: or file:, so that no relative link leads to the web
  bool resolves_links_ = false;   // as the list has one base, and this document has another
  bool has_refresh_ = false;
  ReferrerPolicy source_policy_ = ReferrerPolicy::unset;  // of the links that are being listed
  BoundedList* out_ = nullptr;
};

}  // namespace
}  // namespace html

ScanResult find_html_links(std::string_view bytes, const PageContext& page, LinkList& out) {
  html::Document document(bytes.substr(0, max_scanned_bytes), page, 0);
  html::BoundedList list(out);
  document.list_links(list, document.base_url().text());
  if (!document.base().empty()) out.base = document.base();
  out.nofollow |= document.nofollow();
  if (document.referrer_policy() != ReferrerPolicy::unset) out.referrer_policy = document.referrer_policy();
  return {list.full() || bytes.size() > max_scanned_bytes};
}

ScanResult find_css_links(std::string_view bytes, const PageContext& page, LinkList& out) {
  const html::DecodedText sheet =
      html::decode_style_sheet(bytes.substr(0, max_scanned_bytes), page.content_type);
  html::BoundedList list(out);
  html::for_each_css_url(sheet.text, [&](std::string_view url, auto) {
    if (html::names_a_file(url)) list.add(url, LinkKind::asset);
  });
  return {list.full() || bytes.size() > max_scanned_bytes};
}

}  // namespace seine
