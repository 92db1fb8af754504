#pragma once

#include "frontier/model/rule_settings.hpp"
#include "frontier/url/parameter_stripper.hpp"

namespace seine {

// For links, which lose the well-known ids of sessions beside the parameters that the user has named. Names
// such as "sid" are left out, since many sites number their stories with them.
inline ParameterStripper link_stripper(const RuleSettings& rules) {
  std::vector<std::string> names = rules.strip_parameters;
  if (!rules.keep_session_ids)
    names.insert(names.end(),
                 {"jsessionid", "phpsessid", "aspsessionid*", "cfid", "cftoken", "oscsid", "zenid"});
  return ParameterStripper(names);
}

}  // namespace seine
