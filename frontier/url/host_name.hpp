// Questions about a canonical host name, as UrlView::name() gives it. Any thread may ask them.
#pragma once

#include <string_view>

namespace seine {

// True of "192.0.2.1" and "[2001:db8::1]".
bool is_address(std::string_view name);

// "example.co.uk" of "www.example.co.uk", by the Public Suffix List: a view into `name`, without the
// dot that a name may end with. An address, a single label and a public suffix are their own.
std::string_view registered_domain(std::string_view name);

}  // namespace seine
