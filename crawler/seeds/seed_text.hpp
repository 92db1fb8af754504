// One seed as text: what surrounds it, and what URL it stands for.
#pragma once

#include <string>
#include <string_view>

namespace seine {

constexpr std::string_view more_than_a_url =
    "has more than a URL in it; put # before a remark, or write a space as %20";

bool is_utf8(std::string_view text);

// Without white space around it, also the invisible kinds that come along when text is pasted.
std::string_view trim_pasted(std::string_view text);
// Also without a comment after it and without quotes or angle brackets around it.
std::string_view unwrap_seed(std::string_view text);

bool has_web_scheme(std::string_view seed);

// Sets `url` to the canonical form of an unwrapped seed and returns an empty text, or returns why it has
// none.
std::string_view read_seed(std::string_view seed, std::string& url);
// Whether `read_seed` takes the text once it is unwrapped.
bool is_seed(std::string_view text);

// A line for a message: shortened, with "***" for what stands between "://" and "@".
std::string excerpt_without_password(std::string_view line);

}  // namespace seine
