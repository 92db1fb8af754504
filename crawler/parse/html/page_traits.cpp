#include "crawler/parse/html/page_traits.hpp"

#include <seine/hash.hpp>
#include <set>

#include "crawler/parse/html/tag_reader.hpp"

namespace seine::html {
namespace {

constexpr NameTable<bool> containers{"article aside div main nav ol section tbody ul", true};
constexpr NameTable<bool> unshown{"noscript template", true};

bool is_run_by_browsers(const Tag& script) {
  const std::string type = ascii::lower(ascii::trim(script[Attribute::type]));
  return type.empty() || type.ends_with("module") || type.find("script") != ascii::npos;
}

// The start of a name or a script, without the numbers and strings that differ from page to page.
std::string skeleton_of(std::string_view code) {
  constexpr std::size_t longest = 256;
  std::string skeleton;
  while (!code.empty() && skeleton.size() < longest) {
    const char c = code.front();
    code.remove_prefix(1);
    if (c == '"' || c == '\'' || c == '`') ascii::take_until(code, c);
    if (ascii::is_letter(c)) skeleton += c;
  }
  return skeleton;
}

class TraitScan {
 public:
  explicit TraitScan(std::string_view text) : reader_(text, false) {}

  PageTraits run() && {
    while (reader_.next()) {
      const bool is_empty = !note_text(reader_.text_before);
      const Tag& tag = reader_.tag;
      if (is_empty && tag.is_end && !last_container_.empty()) parts_.insert(last_container_);
      last_container_.clear();
      if (unshown[tag.name]) note_unshown(tag);
      if (!tag.is_end) note_start(tag);
    }
    note_text(reader_.text_before);
    for (const std::string& part : parts_) traits_.script_digest += hash_key(part).low;
    return std::move(traits_);
  }

 private:
  // Returns whether there is any.
  bool note_text(std::string_view text) {
    std::string shown;
    while (unshown_depth_ == 0 && !text.empty()) {
      const std::size_t markup = std::min(text.find("<!"), text.size());
      std::ranges::remove_copy_if(text.substr(0, markup), std::back_inserter(shown), ascii::is_space);
      text.remove_prefix(markup);
      const std::string_view closing = text.starts_with("<!--") ? "-->" : ">";
      const std::size_t end = text.find(closing);
      text.remove_prefix(end == ascii::npos ? text.size() : end + closing.size());
    }
    if (shown.empty()) return false;
    traits_.texts.push_back({hash_key(shown).low, shown.size()});
    traits_.text_bytes += shown.size();
    return true;
  }

  void note_unshown(const Tag& tag) {
    if (tag.is_end) {
      unshown_depth_ = std::max(unshown_depth_ - 1, 0);
    } else if (unshown_depth_ > 0 || !tag.has(Attribute::shadowrootmode)) {
      ++unshown_depth_;
    }
  }

  void note_start(const Tag& tag) {
    if (tag.element == Element::a && tag.has(Attribute::href) && unshown_depth_ == 0) ++traits_.anchors;
    if (tag.element == Element::script && is_run_by_browsers(tag)) {
      traits_.has_scripts = true;
      std::string_view source = tag[Attribute::src];
      parts_.insert(skeleton_of(source.empty() ? reader_.rest().substr(0, reader_.rest().find("</"))
                                               : ascii::take_until(source, '?')));
    } else if (ascii::same(tag.name, "body")) {
      traits_.has_scripts |= ascii::lower(reader_.markup()).find("onload") != ascii::npos;
    } else if (tag.name.find('-') != ascii::npos) {
      parts_.insert(ascii::lower(tag.name));  // a custom element
    } else if (containers[tag.name]) {
      last_container_ = skeleton_of(tag[Attribute::id]);
    }
  }

  TagReader reader_;
  PageTraits traits_;
  std::set<std::string> parts_;  // of the digest
  std::string last_container_;   // the id of the tag before this one, if that has opened a container
  int unshown_depth_ = 0;
};

}  // namespace

PageTraits traits_of(std::string_view text) { return TraitScan(text).run(); }

}  // namespace seine::html
