#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "crawler/parse/sitemap/sitemap_reader.hpp"

namespace seine {

enum class XmlForm { urlset, index, rss, atom };

// The form that a root element of this name stands for. Names are compared without prefix and letter case,
// and namespaces are not looked at: sites get all three wrong.
std::optional<XmlForm> form_of_root(std::string_view name);
// Whether an element of this name is one entry of the list: <url>, <sitemap>, <item> or <entry>.
bool is_entry(XmlForm form, std::string_view name);

// Picks the link of each entry from a parser's events.
class XmlEntries {
 public:
  XmlEntries(XmlForm form, SitemapFindings& findings) : form_(form), findings_(findings) {}

  // `attributes` holds names and values in turn, and ends with null.
  void open(std::string_view name, const char** attributes);
  void text(std::string_view piece);
  void close();
  // Forgets the open elements, for a parser that starts afresh.
  void restart() {
    depth_ = entry_depth_ = 0;
    root_ended_ = false;
  }
  bool root_ended() const { return root_ended_; }

 private:
  enum class Field { other, link, fallback_link, modified };
  Field open_field(std::string_view name, const char** attributes);
  bool follows_unclosed_entry(std::string_view name) const;
  void end_entry();

  XmlForm form_;
  SitemapFindings& findings_;
  std::size_t depth_ = 0;
  bool root_ended_ = false;
  std::size_t entry_depth_ = 0;  // 0 outside an entry
  std::string entry_prefix_;
  LinkKind kind_ = LinkKind::page;
  Field field_ = Field::other;
  std::string link_;
  // Stands in for a missing link: the text of the entry itself, or an RSS item's <guid>.
  std::string fallback_link_;
  bool has_link_ = false;
  std::size_t first_link_ = 0;  // of the entry, among the findings
  std::string modified_;
};

}  // namespace seine
