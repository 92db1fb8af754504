// The one spelling of a URL that is both its key and what is fetched.
//
// A URL is resolved as the WHATWG URL standard says, loses its fragment and its credentials, and is
// written as a valid RFC 3986 URI: escapes in upper case, unreserved characters unescaped, and
// whatever that grammar forbids escaped. A canonical URL is its own canonical form.
//
// Input is UTF-8. Other bytes in a path or a query are escaped as they stand, as browsers do with a
// Location header. Every function may be called from any thread.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "frontier/url/url_view.hpp"

namespace seine {

enum class UrlError {
  none,
  invalid,       // a bad host or port, or a relative URL without a base
  other_scheme,  // neither http nor https
  too_long,
};

// Of the canonical form, in bytes.
constexpr std::size_t max_url_length = 8192;

// Appends the canonical form of `input` to `out`, which an error leaves as it was. `base` may be null.
// `input` and `base` may point into `out`.
UrlError append_canonical(std::string_view input, const UrlView* base, std::string& out);

std::optional<std::string> canonical_url(std::string_view input, const UrlView* base = nullptr);

// The user and the password that the canonical form drops, decoded. Nothing if the URL has neither.
std::optional<std::pair<std::string, std::string>> url_credentials(std::string_view absolute_url);

}  // namespace seine
