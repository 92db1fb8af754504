#include "app/settings/proxy_variables.hpp"

#include <cstdlib>

namespace seine {
namespace {

std::string first_variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') return value;
  }
  return {};
}

}  // namespace

// As in curl, HTTP_PROXY in capitals is not read: a CGI script's caller could set it.
Proxies proxy_variables() {
  return {first_variable({"http_proxy", "all_proxy", "ALL_PROXY"}),
          first_variable({"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"}),
          first_variable({"no_proxy", "NO_PROXY"})};
}

}  // namespace seine
