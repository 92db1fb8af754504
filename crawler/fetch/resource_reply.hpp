#pragma once

#include "crawler/fetch/response.hpp"
#include "crawler/parse/coding/content_coding.hpp"

namespace seine {

// A response as a browser takes it. A body that does not decode within the limit gives it a fault.
inline Resource resource_in(const Response& response, std::size_t max_body) {
  const Outcome& outcome = response.outcome;
  const std::string_view body = response.body.bytes();
  Resource resource{outcome.status, outcome.fault, outcome.elapsed, response.head};
  if (!is_coded(response.content_encoding) || body.empty()) {
    resource.body = body;
  } else if (const DecodeResult result =
                 decode_body(response.content_encoding, body, max_body, resource.body);
             result != DecodeResult::whole && resource.fault == Fault::none) {
    resource.fault = result == DecodeResult::too_large ? Fault::too_large : Fault::bad_coding;
  }
  return resource;
}

}  // namespace seine
