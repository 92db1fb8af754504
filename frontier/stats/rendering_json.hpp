// A Rendering as the log, the archive and `explain` have it. docs/reference/crawl-directory.md gives the
// keys. It is all in this header, so that the frontier's library needs no Boost.JSON.
#pragma once

#include <algorithm>
#include <boost/json/object.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/value_to.hpp>

#include "frontier/stats/rendering.hpp"

namespace seine {

inline boost::json::object rendering_json(const Rendering& rendering) {
  boost::json::object all{{"rendered", is_rendered(rendering.reason)}, {"reason", name_of(rendering.reason)}};
  if (is_rendered(rendering.reason)) all["links"] = rendering.links;
  if (rendering.refused > 0) {
    all["refused"] = rendering.refused;
    all["first_refusal"] = rendering.first_refusal;
  }
  if (rendering.scroll_limit) all["scroll_limit"] = true;
  if (!rendering.problem.empty()) all["problem"] = rendering.problem;
  if (rendering.may_pass) all["may_pass"] = true;
  if (rendering.stayed_empty) all["stayed_empty"] = true;
  return all;
}

// The default for a text that is empty or damaged.
inline Rendering parse_rendering(std::string_view json) try {
  if (json.empty()) return {};
  const boost::json::object all = boost::json::parse(json).as_object();
  const auto read = [&]<class Value>(const char* key, Value& into) {
    if (all.contains(key)) into = boost::json::value_to<Value>(all.at(key));
  };
  std::string reason;
  read("reason", reason);
  const auto* const named = std::ranges::find(render_reason_names, reason);
  if (named == render_reason_names.end()) return {};
  Rendering rendering{static_cast<RenderReason>(named - render_reason_names.begin())};
  read("links", rendering.links);
  read("refused", rendering.refused);
  read("first_refusal", rendering.first_refusal);
  read("scroll_limit", rendering.scroll_limit);
  read("problem", rendering.problem);
  read("may_pass", rendering.may_pass);
  read("stayed_empty", rendering.stayed_empty);
  return rendering;
} catch (const std::bad_alloc&) {
  throw;
} catch (const std::exception&) {
  return {};
}

}  // namespace seine
