// What a request says, and whom it goes through.
#pragma once

#include <string>
#include <vector>

#include "crawler/fetch/fetch_options.hpp"
#include "crawler/fetch/resource.hpp"
#include "frontier/model/lease.hpp"
#include "frontier/url/url_view.hpp"

namespace seine {

// The header lines that may be written down, but for Host. A line without a value removes a default.
std::vector<std::string> public_headers(const FetchOptions&, const Validators&);
// Those that may not.
std::vector<std::string> secret_headers(const FetchOptions&, UrlView);
// These two add what a page in the browser has given its request. But for Accept, ours come first.
void add_page_headers(const ResourceRequest&, std::vector<std::string>& lines);
void add_page_cookies(const ResourceRequest&, std::string& cookie_header);
// The value of the Referer header. Empty for none, and where the user has given one.
std::string referer_for(const FetchOptions&, const Lease&);
// The request as the archive keeps it: without cookies and credentials.
std::string request_head(const FetchOptions&, const Lease&);
// Takes the cookies out of a reply's head, if the crawl has credentials: they may stand for the login.
void withhold_cookies(const FetchOptions&, std::string& head);

// The value of a header that logs in with these (RFC 7617).
std::string basic_credentials(std::string_view user, std::string_view password);

// Empty for a direct connection.
std::string proxy_for(const Proxies&, UrlView);

}  // namespace seine
