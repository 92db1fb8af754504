#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "app/settings/settings.hpp"

namespace seine {

// Checks the settings, and turns them and the proxy variables into `options`. Returns the header
// lines that are credentials, since the host that they are for may not be known yet.
// Throws UsageError, whose message never holds a secret.
std::vector<std::string> apply_access(const AccessSettings&, FetchOptions& options);

// The host of `url` gets these header lines; over https only, if the URL is https.
Credentials credentials_for(UrlView url, std::vector<std::string> headers);

// "Authorization: Basic ..."
std::string basic_authentication(std::string_view user, std::string_view password);

}  // namespace seine
