// A key that a route does not know is refused, since to ignore it would do something else than was asked.
#pragma once

#include <boost/json/value.hpp>
#include <initializer_list>
#include <string_view>

#include "server/http/message.hpp"

namespace seine {

using KnownKeys = std::initializer_list<std::string_view>;

// Both throw HttpError(400), naming the key. `what` names the value, as "a result" does. A value that is no
// object has no keys.
void refuse_unknown_keys(const boost::json::value&, KnownKeys, std::string_view what);
void refuse_unknown_parameters(const HttpRequest&, KnownKeys);

}  // namespace seine
