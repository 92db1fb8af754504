#include "crawler/parse/sitemap/xml_entries.hpp"

namespace seine {
namespace {

std::string_view prefix_of(std::string_view name) { return name.substr(0, name.find(':') + 1); }

bool is_named(std::string_view name, std::string_view local_name) {
  return ascii::same(name.substr(prefix_of(name).size()), local_name);
}

std::string_view attribute(const char** attributes, std::string_view name, std::string_view otherwise = {}) {
  for (; *attributes != nullptr; attributes += 2) {
    if (ascii::same(attributes[0], name)) return attributes[1];
  }
  return otherwise;
}

// Keeps one byte more than a link may have, by which an overlong one is known.
void gather(std::string_view piece, std::string& link) {
  while (link.empty() && !piece.empty() && ascii::is_space(piece.front())) piece.remove_prefix(1);
  link += piece.substr(0, max_sitemap_link_bytes + 1 - link.size());
}

}  // namespace

std::optional<XmlForm> form_of_root(std::string_view name) {
  if (is_named(name, "urlset")) return XmlForm::urlset;
  if (is_named(name, "sitemapindex")) return XmlForm::index;
  if (is_named(name, "rss") || is_named(name, "rdf")) return XmlForm::rss;
  if (is_named(name, "feed")) return XmlForm::atom;
  return {};
}

bool is_entry(XmlForm form, std::string_view name) {
  if (form == XmlForm::rss) return is_named(name, "item");
  if (form == XmlForm::atom) return is_named(name, "entry");
  return is_named(name, "url") || is_named(name, "sitemap");
}

void XmlEntries::open(std::string_view name, const char** attributes) {
  ++depth_;
  if (entry_depth_ != 0 && follows_unclosed_entry(name)) end_entry();
  if (entry_depth_ != 0) {
    if (depth_ == entry_depth_ + 1) field_ = open_field(name, attributes);
  } else if (is_entry(form_, name)) {
    entry_depth_ = depth_;
    entry_prefix_ = prefix_of(name);
    kind_ = form_ == XmlForm::index || is_named(name, "sitemap") ? LinkKind::sitemap : LinkKind::page;
    field_ = Field::other;
    has_link_ = false;
    fallback_link_.clear();
    first_link_ = findings_.size();
    modified_.clear();
  }
}

// To a parser, all entries after one that lacks its end tag lie inside it, and only the root's end tag is
// wrong.
bool XmlEntries::follows_unclosed_entry(std::string_view name) const {
  return is_entry(form_, name) && prefix_of(name) == entry_prefix_ &&
         (has_link_ || field_ == Field::link || depth_ == entry_depth_ + 1);
}

void XmlEntries::end_entry() {
  if (!has_link_ && is_absolute_link(fallback_link_)) findings_.add(fallback_link_, kind_);
  const std::string_view date = ascii::trim(modified_);
  if (const auto time = parse_rfc_3339(date); time && findings_.size() > first_link_) {
    // A date alone may stand for any time of that day.
    const bool has_time = date.find(':') != ascii::npos;
    findings_.set_modified(first_link_, *time + std::chrono::days(has_time ? 0 : 1));
  }
  entry_depth_ = 0;
}

XmlEntries::Field XmlEntries::open_field(std::string_view name, const char** attributes) {
  link_.clear();
  if (form_ == XmlForm::urlset && is_named(name, "link") &&
      ascii::same(attribute(attributes, "rel"), "alternate"))
    findings_.add_alternate(attribute(attributes, "href"));
  // Another prefix marks an extension, such as <image:loc> or <atom:link>.
  if (!prefix_of(name).empty() && prefix_of(name) != entry_prefix_) return Field::other;
  if (is_named(name, form_ == XmlForm::atom ? "updated" : "lastmod")) return Field::modified;
  if (form_ == XmlForm::atom) {
    // RFC 4287 section 4.2.7.2
    if (is_named(name, "link") && attribute(attributes, "rel", "alternate") == "alternate") {
      findings_.add(attribute(attributes, "href"), kind_);
    }
    return Field::other;
  }
  if (is_named(name, form_ == XmlForm::rss ? "link" : "loc")) return Field::link;
  const bool permalink = is_named(name, "guid") && attribute(attributes, "isPermaLink") != "false";
  return permalink ? Field::fallback_link : Field::other;
}

void XmlEntries::text(std::string_view piece) {
  if (entry_depth_ == 0) return;
  if (depth_ == entry_depth_) {
    gather(piece, fallback_link_);
  } else if (depth_ == entry_depth_ + 1 && field_ != Field::other) {
    gather(piece, field_ == Field::link ? link_ : field_ == Field::modified ? modified_ : fallback_link_);
  }
}

void XmlEntries::close() {
  if (depth_ == entry_depth_) {
    end_entry();
  } else if (entry_depth_ != 0 && depth_ == entry_depth_ + 1 && !link_.empty()) {
    findings_.add(link_, kind_);
    has_link_ = true;
  }
  root_ended_ = --depth_ == 0;
}

}  // namespace seine
