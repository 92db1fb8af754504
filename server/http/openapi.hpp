#pragma once

#include "server/http/message.hpp"

namespace seine {

// GET /v1/openapi.json: what openapi.json says of these routes, and of this one. It answers 500 if one of
// them is not described there.
Route openapi_route(const Routes&);

}  // namespace seine
