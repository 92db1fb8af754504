#include "server/http/openapi.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "base/ascii.hpp"

namespace seine {
namespace {

namespace json = boost::json;

constexpr std::string_view whole_document =
#include "openapi.inc"
    ;

HttpReply describe(const Routes& routes) {
  json::object document = json::parse(whole_document).as_object();
  json::object paths;
  for (const Route& route : routes) {
    const std::string method = ascii::lower(route.method);
    const json::value* path = document.at("paths").as_object().if_contains(route.path);
    if (path == nullptr || !path->as_object().contains(method))
      throw std::logic_error("openapi.json lacks " + method + ' ' + std::string(route.path));
    paths.emplace(route.path, json::object()).first->value().as_object()[method] = path->at(method);
  }
  document["paths"] = std::move(paths);
  document.at("info").as_object()["version"] = SEINE_VERSION;
  return {json::serialize(document)};
}

}  // namespace

Route openapi_route(const Routes& routes) {
  Route route{.method = "GET", .path = "/v1/openapi.json", .open = true};
  Routes all = routes;
  all.push_back(route);
  route.answer = [all = std::move(all)](const HttpRequest&) { return describe(all); };
  return route;
}

}  // namespace seine
