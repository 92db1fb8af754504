#include "frontier/url/route.hpp"

#include "base/ascii.hpp"
#include "frontier/url/byte_set.hpp"
#include "frontier/url/canonical.hpp"
#include "frontier/url/percent.hpp"

namespace seine {

std::string route_of(std::string_view link) {
  static constexpr ByteSet plain = digits_and_letters.with("-._~!$&'()*+,;=:@/?%");
  ascii::take_until(link, '#');
  if (!link.starts_with('/') && !link.starts_with('!')) return {};
  const std::string_view route = ascii::trim(ascii::take_until(link, '#'));
  if (route.size() == 1 || route == "!/") return {};
  return '#' + percent::encode(route, [](char c) { return plain.has(c); });
}

std::optional<std::string> canonical_url_with_route(std::string_view link, const UrlView* base) {
  std::optional<std::string> url = canonical_url(link, base);
  if (url) *url += route_of(link);
  return url;
}

}  // namespace seine
