// A link, told by how it differs from the page that has it.
//
// "?page=8" on page 7 and "?page=9" on page 8 have one pattern. So have "more/" on any two pages, and
// "/login?next=" with each page's own address. An endless site makes its URLs from a few such patterns, where
// a large one keeps bringing links that nothing in the page's URL foretells.
#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <optional>
#include <string>

#include "frontier/url/url_view.hpp"

namespace seine {

// What a link changes in its page's URL.
enum class Step : std::uint8_t {
  words,    // it replaces words of the path
  numbers,  // as from one page of a list to another
  date,
  token,    // it has another value for a long id, such as a cursor
  variant,  // it lengthens or repeats that URL, or changes words of its query
  session,  // it has another value for an id that links to different paths share
};

struct LinkPattern {
  std::string text;    // equal for links that are made in the same way
  std::string family;  // the same, whatever their numbers are
  Step step = Step::words;
};

struct UrlParts {
  struct Parameter {
    std::string_view name;
    std::string_view value;
  };
  explicit UrlParts(UrlView);

  UrlView url;
  boost::container::small_vector<std::string_view, 12> segments;
  boost::container::small_vector<Parameter, 6> parameters;  // of the query, and after a ";" in the path
};

// Borrows the URLs that it is given.
class LinkPatterns {
 public:
  explicit LinkPatterns(UrlView page);

  // Call with each link first. A value that links to different paths share stands for the visitor, and not
  // for a page.
  void observe(UrlView link);
  bool has_shared_values() const { return has_shared_values_; }
  LinkPattern of(UrlView link) const;

 private:
  using Parameter = UrlParts::Parameter;
  class Writer;

  const Parameter* counterpart_of(const Parameter&) const;
  bool replaces_token(const UrlParts& link, std::size_t segment) const;
  std::optional<Parameter> session_in(const UrlParts& link) const;
  void write_path(const UrlParts& link, Writer&) const;
  void write_parameter(const Parameter&, Writer&) const;

  struct Value {
    std::string_view path;  // of the first link that has it
    bool is_shared = false;
  };
  bool is_shared(std::string_view name, std::string_view value) const;

  UrlParts page_;
  bool may_have_session_;
  bool has_shared_values_ = false;
  // By a parameter's name, which is empty for a segment of the path, and its value.
  boost::unordered_flat_map<std::pair<std::string_view, std::string_view>, Value> values_;
  boost::unordered_flat_map<std::string_view, std::size_t> value_counts_;
};

}  // namespace seine
