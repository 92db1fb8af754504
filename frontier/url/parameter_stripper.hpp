#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace seine {

// Removes named parameters, such as tracking and session ids, from canonical URLs: "name=value" in the
// query, and ";name=value" in the path. Threads may share one.
class ParameterStripper {
 public:
  // Names match whatever their letter case. One that ends in "*" matches a prefix, as in "utm_*".
  explicit ParameterStripper(const std::vector<std::string>& names);

  bool empty() const { return names_.empty() && prefixes_.empty(); }

  // Strips the canonical URL that runs from `url_start` to the end of `text`. It stays canonical, and
  // a query that loses all its parameters loses its "?" too.
  void strip(std::string& text, std::size_t url_start) const;
  std::string stripped(std::string canonical_url) const {
    strip(canonical_url, 0);
    return canonical_url;
  }

 private:
  bool matches(std::string_view parameter) const;
  bool matches_name(std::string_view name) const;
  void strip_query(std::string& text, std::size_t mark) const;
  void strip_path(std::string& text, std::size_t url_start) const;

  std::vector<std::string> names_;
  std::vector<std::string> prefixes_;
};

}  // namespace seine
