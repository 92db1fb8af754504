// The name by which robots.txt, meta elements and X-Robots-Tag address a crawl.
#pragma once

#include <string_view>

namespace seine {

// A site may address any crawl by this name too, whatever its user agent is.
constexpr std::string_view program_token = "seine";

// The name that a text begins with: "mybot" of "mybot/1.0".
std::string_view leading_token(std::string_view text);

// The crawler that a User-Agent value names: "mybot" of "mybot/1.0", and of
// "Mozilla/5.0 (compatible; mybot/1.0)". `program_token` if it names a browser, or nothing.
std::string_view product_token(std::string_view user_agent);

}  // namespace seine
