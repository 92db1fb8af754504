// What a proxy does for a request, and which failures are its own and not the site's.
#pragma once

#include <curl/curl.h>

#include <string>
#include <string_view>

#include "frontier/url/url_view.hpp"

namespace seine {

// Whether the proxy is given an address, so that the name is looked up here.
bool takes_addresses(std::string_view proxy);
// Whether it reads the request and may answer it itself, as an HTTP proxy does outside a tunnel.
bool forwards(std::string_view proxy, UrlView);
// The header line with its password, or nothing.
std::string proxy_authorization(const std::string& proxy);
// Its host and port, without the password.
std::string proxy_name(std::string_view proxy);

enum class ProxyFault {
  none,
  unreachable,  // that may pass
  lasting,      // no retry mends it
};

// For a transfer that got no answer. `connected` says whether the proxy accepted a connection.
ProxyFault proxy_fault_of(CURLcode, CURL* easy, std::string_view proxy, UrlView, bool connected);

// 401 is wrong for that, and yet in use.
inline bool asks_for_password(long status) { return status == 407 || status == 401; }

}  // namespace seine
