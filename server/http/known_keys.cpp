#include "server/http/known_keys.hpp"

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include <algorithm>

#include "base/ascii.hpp"

namespace seine {
namespace {

void require_known(std::string_view key, KnownKeys known, std::string_view what, std::string_view noun) {
  if (std::find(known.begin(), known.end(), key) != known.end()) return;
  constexpr std::size_t longest_shown = 100;
  throw HttpError(400, fmt::format("{} has the unknown {} \"{}\". Allowed: {}{}", what, noun,
                                   key.substr(0, longest_shown), fmt::join(known, ", "),
                                   known.size() == 0 ? "none" : ""));
}

}  // namespace

void refuse_unknown_keys(const boost::json::value& value, KnownKeys known, std::string_view what) {
  if (!value.is_object()) return;
  for (const boost::json::key_value_pair& pair : value.get_object())
    require_known(pair.key(), known, what, "key");
}

void refuse_unknown_parameters(const HttpRequest& request, KnownKeys known) {
  for (std::string_view rest = request.query; !rest.empty();) {
    if (std::string_view pair = ascii::take_until(rest, '&'); !pair.empty())
      require_known(ascii::take_until(pair, '='), known, "the query", "parameter");
  }
}

}  // namespace seine
