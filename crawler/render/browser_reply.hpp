#pragma once

#include "crawler/fetch/resource.hpp"

namespace seine::render {

enum class ResourceKind : std::uint8_t {
  document,  // of the page, or of a frame
  data,      // what a script asks for
  file,      // a script, a style sheet, a picture or a font
};

// An answer in the form in which the browser takes it.
struct BrowserReply {
  BrowserReply(const Resource&, ResourceKind);

  // The parameters of Fetch.fulfillRequest.
  std::string parameters(std::string_view request_id, bool with_cookies) const;

  // That of the transfer, or else of the status, if a later request may not have it.
  Fault passing_fault() const;

  int status;
  Fault fault;
  Duration elapsed;
  bool may_be_kept = false;    // for other pages
  bool keeps_failing = false;  // it has never worked, and has been tried enough
  std::string headers;         // each ended by a null byte, and without the next
  std::string cookie_headers;
  std::string body;  // in base 64
};

}  // namespace seine::render
