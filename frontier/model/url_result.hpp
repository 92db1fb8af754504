// What became of a URL, as reports tell it.
#pragma once

#include "frontier/model/fault_policy.hpp"
#include "frontier/model/last_good.hpp"

namespace seine {

inline bool is_redirect(const UrlRecord& url) {
  const bool stands = url.state == UrlState::fetched || url.state == UrlState::queued;
  return stands && url.status / 100 == 3 && url.location != Key();
}

// It got no response, or one with a status from 400 up.
inline bool is_broken(const UrlRecord& url) {
  return url.state == UrlState::failed || (url.state == UrlState::fetched && url.status >= 400);
}

// It has a page, though a later visit may have failed or may be queued.
inline bool has_page(const UrlRecord& url) { return url.status / 100 == 2 || revisit_has_failed(url); }

// The media type of its best copy.
inline const std::string& type_of_page(const UrlRecord& url) {
  return url.last_good.status != 0 ? url.last_good.type : url.type;
}

// The name of its fault. Empty if it has none.
inline std::string_view error_of(const UrlRecord& url) {
  return url.fault == Fault::none ? "" : policy_for(url.fault).name;
}

}  // namespace seine
