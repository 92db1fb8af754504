#include "crawler/extract/metadata.hpp"

#include <boost/json/parse.hpp>
#include <map>

#include "base/ascii.hpp"
#include "base/time.hpp"
#include "crawler/parse/html/character_references.hpp"
#include "crawler/parse/html/plain_text.hpp"

namespace seine::extract {
namespace {

namespace json = boost::json;

constexpr std::size_t longest_field = 1000;

// The first value for each name. Those of JSON-LD begin with "ld:", and those of elements with "<".
class Statements {
 public:
  void add(std::string name, std::string_view value) {
    constexpr std::size_t most_names = 1000;
    // Cutting may split a character, which `as_line` then leaves out.
    std::string line = as_line(value.substr(0, longest_field));
    if (!line.empty() && values_.size() < most_names) values_.try_emplace(std::move(name), std::move(line));
  }

  // The first for which `clean` gives anything.
  std::string first(std::initializer_list<std::string_view> names, auto clean) const {
    for (const std::string_view name : names) {
      const auto found = values_.find(name);
      if (found == values_.end()) continue;
      if (std::string value = clean(found->second); !value.empty()) return value;
    }
    return {};
  }
  std::string first(std::initializer_list<std::string_view> names) const {
    return first(names, std::identity());
  }

  std::string types;

 private:
  std::map<std::string, std::string, std::less<>> values_;
};

// Of a text, of an object's name, or of a list of those.
std::string names_in(const json::value& value) {
  if (const json::string* text = value.if_string()) return html::decode_references(*text);
  if (const json::object* object = value.if_object())
    return object->contains("name") ? names_in(object->at("name")) : "";
  std::string names;
  for (const json::value& item : value.is_array() ? value.as_array() : json::array()) {
    if (const std::string name = names_in(item); !name.empty()) names += (names.empty() ? "" : ", ") + name;
  }
  return names;
}

void read_linked_data(const json::value& value, Statements& said) {
  if (const json::array* items = value.if_array()) {
    for (const json::value& item : *items) read_linked_data(item, said);
  }
  const json::object* object = value.if_object();
  if (object == nullptr) return;
  if (const json::value* type = object->if_contains("@type"))
    said.types += ascii::lower(names_in(*type)) + ' ';
  for (const char* name :
       {"headline", "description", "author", "datePublished", "dateModified", "inLanguage"}) {
    if (const json::value* found = object->if_contains(name))
      said.add("ld:" + ascii::lower(name), names_in(*found));
  }
  for (const char* name : {"@graph", "mainEntity"}) {
    if (const json::value* inner = object->if_contains(name)) read_linked_data(*inner, said);
  }
}

void read_element(const Document& document, NodeId id, Statements& said) {
  // Larger ones hold much else, and reading each of many nested ones would take long.
  constexpr NodeId most_nodes = 40;
  const Node& node = document[id];
  const auto attribute = [&](std::string_view name) { return document.attribute(id, name); };
  const auto add_text = [&](const char* name) {
    if (node.end - id <= most_nodes) said.add(name, document.text_of(id));
  };
  if (node.tag == Tag::meta) {
    for (const char* key : {"name", "property", "itemprop", "http-equiv"})
      said.add(ascii::lower(ascii::trim(attribute(key))), attribute("content"));
  } else if (node.tag == Tag::script && node.end > id + 1 &&
             ascii::same(attribute("type"), "application/ld+json")) {
    json::error_code ignored;
    read_linked_data(json::parse(document[id + 1].text, ignored), said);
  } else if (node.tag == Tag::title) {
    add_text("<title");
  } else if (node.text == "html") {
    said.add("<lang", attribute(attribute("lang").empty() ? "xml:lang" : "lang"));
  } else if (node.is_shown) {
    const std::string_view property = attribute("itemprop");
    if (node.tag == Tag::h1) add_text("<h1");
    if (property == "author" || attribute("rel") == "author") add_text("<author");
    if (node.tag == Tag::time)
      said.add(property == "dateModified" || document.has_class(id, "updated") ? "<updated" : "<time",
               attribute("datetime"));
  }
}

std::string as_date(const std::string& text) {
  constexpr std::size_t day_length = 10;
  const std::string day = text.substr(0, day_length);
  if (day.size() < day_length || !parse_rfc_3339(day)) return {};
  const std::optional<Time> time = text.size() > day_length ? parse_rfc_3339(text) : std::nullopt;
  return time ? rfc_3339(*time) : day;
}

std::string as_language(std::string text) {
  std::ranges::replace(text, '_', '-');
  const bool is_tag = text.size() <= 35 && std::ranges::all_of(text, [](char c) {
                        return ascii::is_letter(c) || ascii::is_digit(c) || c == '-';
                      });
  return is_tag ? text : "";
}

// Sites add their name to the title, after or before a separator.
std::string own_title(const Statements& said) {
  std::string whole = said.first({"<title", "og:title", "ld:headline", "<h1"});
  const auto if_part = [&](const std::string& part) {
    for (const std::string separator : {" | ", " - ", " – ", " — ", " · ", " :: ", "｜"}) {
      if (whole.starts_with(part + separator)) return part;
    }
    return std::string();
  };
  const std::string part = said.first({"ld:headline", "<h1", "og:title"}, if_part);
  return part.empty() ? whole : part;
}

}  // namespace

Metadata metadata_of(const Document& document) {
  Statements said;
  for (NodeId id = 1; id < document.size(); ++id) {
    if (document[id].tag != Tag::text) read_element(document, id, said);
  }
  const auto as_name = [](const std::string& text) { return text.starts_with("http") ? "" : text; };
  return {
      .title = own_title(said),
      .language = said.first({"<lang", "content-language", "ld:inlanguage", "og:locale"}, as_language),
      .author = said.first({"ld:author", "author", "article:author", "dc.creator", "<author"}, as_name),
      .published = said.first({"article:published_time", "ld:datepublished", "datepublished", "date",
                               "dc.date", "dcterms.created", "<time"},
                              as_date),
      .modified = said.first({"article:modified_time", "ld:datemodified", "datemodified", "og:updated_time",
                              "dcterms.modified", "<updated"},
                             as_date),
      .description = said.first({"description", "og:description"}) + ' ' + said.first({"ld:description"}),
      .types = said.types + ascii::lower(said.first({"og:type"})) + ' ',
  };
}

}  // namespace seine::extract
