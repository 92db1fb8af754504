#pragma once

#include "base/ascii.hpp"
#include "frontier/url/byte_set.hpp"

namespace seine::html {

// Takes the next URL of a srcset, and its descriptors: the HTML standard, section 4.8.4.3.10.
inline std::string_view take_srcset_url(std::string_view& rest) {
  static constexpr ByteSet separators = white_space.with(",");
  rest.remove_prefix(separators.span(rest));
  const std::string_view url = rest.substr(0, white_space.span_outside(rest));
  rest.remove_prefix(url.size());
  if (url.ends_with(',')) return url.substr(0, url.find_last_not_of(',') + 1);
  while (!rest.empty() && rest.front() != ',') {
    if (rest.front() == '(') {
      ascii::take_until(rest, ')');
    } else {
      rest.remove_prefix(1);
    }
  }
  return url;
}

}  // namespace seine::html
