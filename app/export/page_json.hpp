// A page's main content as one JSON object, for `extract` and `export --text`.
#pragma once

#include <boost/json/object.hpp>

#include "crawler/extract/page.hpp"

namespace seine {

// What the flags --select ask for.
class SelectedFields {
 public:
  // Each is NAME=CSS, with [] after the name for all matches, and @ATTRIBUTE after the selector for an
  // attribute. Throws UsageError.
  explicit SelectedFields(const std::vector<std::string>& typed);

  // Any thread may call it.
  void add_to(boost::json::object&, const extract::Document&) const;

 private:
  struct Field {
    std::string name;
    bool is_list;
    extract::Selector selector;
    std::string attribute;
  };
  std::vector<Field> fields_;
};

// `text` is the page as it is written in the plain format.
boost::json::object page_json(std::string_view url, const extract::Page&, std::string_view text,
                              const SelectedFields&);

}  // namespace seine
