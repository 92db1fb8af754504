// One seed as text: what surrounds it, and what URL it stands for.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace seine {

// The canonical URL of one seed as typed: a URL, or a host name with perhaps a port and a path. The latter
// gets https://, but http:// if it is an address, is localhost, or has a port other than 443 and 8443. It
// keeps its route, which a crawl that does not render then drops.
std::optional<std::string> seed_url(std::string_view typed);
inline bool is_seed(std::string_view typed) { return seed_url(typed).has_value(); }
// The same for one from the command line. Throws UsageError.
std::string typed_url(const std::string& typed);

// Without white space around it, also the invisible kinds that come along when text is pasted.
std::string_view trim_blanks(std::string_view text);
// Also without a comment after it and without quotes or angle brackets around it.
std::string_view unwrap_seed(std::string_view text);
// Sets `url` to the canonical form of an unwrapped seed and returns an empty text, or returns the error.
std::string_view read_seed(std::string_view seed, std::string& url);
constexpr std::string_view text_after_url = "text after the URL; start a comment with #, or write %20";

bool has_web_scheme(std::string_view seed);
bool is_number(std::string_view text);

// A line for a message: shortened, with "***" for what stands between "://" and "@".
std::string excerpt_without_password(std::string_view line);

}  // namespace seine
