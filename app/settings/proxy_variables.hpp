#pragma once

#include "crawler/fetch/fetch_options.hpp"

namespace seine {

// What http_proxy, https_proxy, all_proxy and no_proxy say, unchecked.
Proxies proxy_variables();

}  // namespace seine
