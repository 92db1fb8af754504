#include "app/export/page_json.hpp"

#include <boost/json/array.hpp>
#include <boost/json/value.hpp>

#include "app/export/table_writer.hpp"
#include "base/ascii.hpp"
#include "base/quantities.hpp"
#include "base/usage_error.hpp"
#include "crawler/parse/html/plain_text.hpp"

namespace seine {
namespace {

constexpr std::size_t most_fields = 100;
constexpr std::size_t most_bytes_in_a_field = 4 << 20;
constexpr std::array<std::string_view, 12> own_names = {"url",       "title",    "language",     "author",
                                                        "published", "modified", "text",         "time",
                                                        "seed",      "digest",   "duplicate_of", "truncated"};

bool is_attribute_name(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return ascii::is_letter(c) || ascii::is_digit(c) || c == '-' || c == '_' || c == ':';
  });
}

std::string value_of(const extract::Document& document, extract::NodeId id, const std::string& attribute) {
  if (attribute.empty())
    return document[id].tag == extract::Tag::meta ? as_line(document.attribute(id, "content"))
                                                  : document.text_of(id);
  const std::string_view value = document.attribute(id, attribute);
  const bool is_link = (attribute == "href" || attribute == "src") && !value.empty();
  const std::string url = is_link ? document.absolute_url(value) : "";
  return url.empty() ? as_line(value) : url;
}

}  // namespace

SelectedFields::SelectedFields(const std::vector<std::string>& typed) {
  if (typed.size() > most_fields) throw UsageError("--select can be given at most 100 times");
  for (const std::string& text : typed) {
    std::string_view css = text;
    std::string_view name = ascii::trim(ascii::take_until(css, '='));
    const bool is_list = name.ends_with("[]");
    name.remove_suffix(is_list ? 2 : 0);
    if (name.empty() || css.empty() || name.find('[') != ascii::npos || printable(name) != name)
      refuse_flag("--select", text, "of the form NAME=CSS, such as price=.price");
    if (std::ranges::count(own_names, name) + std::ranges::count(fields_, name, &Field::name) > 0)
      throw UsageError("--select: there is a field named " + std::string(name) +
                       " already. Choose another name.");
    const std::size_t at = css.rfind('@');
    const std::string_view attribute = at == ascii::npos ? "" : ascii::trim(css.substr(at + 1));
    const bool has_attribute = is_attribute_name(attribute);
    try {
      fields_.push_back({std::string(name), is_list,
                         extract::Selector(ascii::trim(css.substr(0, has_attribute ? at : css.size()))),
                         has_attribute ? ascii::lower(attribute) : ""});
    } catch (const std::invalid_argument& error) {
      throw UsageError("--select " + printable(text) + ": " + error.what());
    }
  }
}

void SelectedFields::add_to(boost::json::object& object, const extract::Document& document) const {
  for (const Field& field : fields_) {
    boost::json::array values;
    std::size_t bytes = 0;
    for (const extract::NodeId id : document.select(field.selector)) {
      const std::string value = value_of(document, id, field.attribute);
      if (value.empty()) continue;
      values.emplace_back(value);
      if (!field.is_list || (bytes += value.size()) > most_bytes_in_a_field) break;
    }
    if (field.is_list) {
      object[field.name] = std::move(values);
    } else {
      object[field.name] = values.empty() ? boost::json::value() : values.front();
    }
  }
}

boost::json::object page_json(std::string_view url, const extract::Page& page, std::string_view text,
                              const SelectedFields& fields) {
  const extract::Metadata& about = page.metadata;
  if (!text.empty()) text.remove_suffix(1);
  boost::json::object object;
  object["url"] = url;
  object["title"] = text_or_null(about.title);
  object["language"] = text_or_null(about.language);
  object["author"] = text_or_null(about.author);
  object["published"] = text_or_null(about.published);
  object["modified"] = text_or_null(about.modified);
  object["text"] = text;
  object["truncated"] = page.document.is_cut_short();
  fields.add_to(object, page.document);
  return object;
}

}  // namespace seine
