// Access control.
//
// A page of another site can make its visitor's browser send requests here. If it names this server,
// the browser reveals that in Origin or Sec-Fetch-Site. If it points a name of its own at this server
// (DNS rebinding), that name stands in Host. A token stops the second way by itself, so with one any
// Host will do, as it must for a server that is reached by name.
#pragma once

#include <string_view>

#include "server/http/message.hpp"

namespace seine {

// Throws HttpError unless the request may go on to its route. `token` is empty if there is none.
void check_access(const HttpRequest&, std::string_view token, bool route_is_open);

}  // namespace seine
