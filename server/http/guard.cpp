#include "server/http/guard.hpp"

#include "base/ascii.hpp"
#include "frontier/url/url_view.hpp"
#include "server/listen_address.hpp"
#include "server/token.hpp"

namespace seine {
namespace {

// https too, since a proxy in front may end TLS.
bool is_own_origin(const HttpRequest& request) {
  return ascii::same(request.origin, "http://" + request.host) ||
         ascii::same(request.origin, "https://" + request.host);
}

}  // namespace

void check_access(const HttpRequest& request, std::string_view token, bool route_is_open) {
  if (token.empty() && !request.host.empty() && !names_loopback(UrlView::name_of(request.host))) {
    throw HttpError(
        403, "the Host header must be localhost or a loopback address, unless seine runs with --token");
  }
  const bool from_elsewhere = request.fetch_site == "cross-site" || request.fetch_site == "same-site";
  if ((!request.origin.empty() && !is_own_origin(request)) || (from_elsewhere && !route_is_open)) {
    throw HttpError(403, "cross-site requests are not allowed");
  }
  if (!token.empty() && !route_is_open && !has_bearer_token(request.authorization, token)) {
    throw HttpError(401, "the token is missing or incorrect. Send it as Authorization: Bearer TOKEN");
  }
}

}  // namespace seine
