#include "frontier/url/url_view.hpp"

#include <charconv>

namespace seine {

std::uint16_t UrlView::port() const {
  std::uint16_t port = secure() ? 443 : 80;
  const std::string_view rest = authority().substr(name().size());
  if (!rest.empty()) std::from_chars(rest.data() + 1, rest.data() + rest.size(), port);
  return port;
}

}  // namespace seine
