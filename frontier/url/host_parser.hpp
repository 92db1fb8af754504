#pragma once

#include <string>
#include <string_view>

namespace seine {

// The canonical spelling of a URL's host, without a port: a domain in lower-case ASCII, an IPv4
// address in dotted decimal, or an IPv6 address in brackets. Empty if `input` is none of these.
// The result is `input` itself, or lies in `storage`.
std::string_view canonical_host(std::string_view input, std::string& storage);

}  // namespace seine
