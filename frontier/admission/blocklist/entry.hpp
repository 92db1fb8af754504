// What a blocklist holds, and which entries could block a URL. Keys and shapes are part of the index's
// format.
#pragma once

#include <algorithm>
#include <cstdint>
#include <seine/hash.hpp>
#include <string_view>

#include "frontier/url/url_view.hpp"

namespace seine::blocklist {

enum class Reach : std::uint8_t {
  domain = 0,  // a name and all below it, on any port
  host = 1,    // a name or an address, on any port
  port = 2,    // a name or an address, on one port
  url = 3,
};

constexpr std::size_t max_name_length = 253;  // RFC 1035, section 2.3.4, less the length bytes

// A bit for each reach, and for domains one for each number of labels. A list has few of these shapes,
// and a look-up tries only those.
constexpr std::uint64_t shape_of(Reach reach, std::ptrdiff_t dots = 0) {
  return std::uint64_t{1} << (reach == Reach::domain ? std::min<std::ptrdiff_t>(4 + dots, 63)
                                                     : static_cast<int>(reach));
}

struct Entry {
  Reach reach;
  std::string_view text;  // a canonical URL, or a canonical name without a final dot
  std::uint16_t port = 0;

  Hash128 key() const { return hash_key(text, static_cast<std::uint64_t>(reach) << 16 | port); }
  std::uint64_t shape() const { return shape_of(reach, std::count(text.begin(), text.end(), '.')); }
};

// A URL, a port, a host, and a domain for each dot of the longest name and one more.
constexpr std::size_t max_candidates = 3 + max_name_length + 1;

// Visits each entry of the given shapes that would block `url`, the narrowest first.
template <class Visit>
void for_each_candidate(UrlView url, std::uint64_t shapes, const Visit& visit) {
  std::string_view name = url.name();
  if (name.ends_with('.')) name.remove_suffix(1);
  if (shapes & shape_of(Reach::url)) visit(Entry{Reach::url, url.without_route()});
  if (shapes & shape_of(Reach::port)) visit(Entry{Reach::port, name, url.port()});
  if (shapes & shape_of(Reach::host)) visit(Entry{Reach::host, name});
  for (std::ptrdiff_t dots = std::count(name.begin(), name.end(), '.'); dots >= 0; --dots) {
    if (name.size() <= max_name_length && (shapes & shape_of(Reach::domain, dots)))
      visit(Entry{Reach::domain, name});
    name.remove_prefix(name.find('.') + 1);
  }
}

}  // namespace seine::blocklist
