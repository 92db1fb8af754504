#pragma once

#include <functional>
#include <string_view>

namespace seine::html {

// Calls `found` with each URL of a style sheet or a style attribute, its escapes decoded: those of url(),
// src(), @import and image-set(). `css` is UTF-8, and `written` is the URL's part of it, with any quotes.
using FoundCssUrl = std::function<void(std::string_view url, std::string_view written)>;
void for_each_css_url(std::string_view css, const FoundCssUrl& found);

}  // namespace seine::html
