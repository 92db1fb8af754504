// A request that a page makes in the browser, and its answer.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "frontier/model/lease.hpp"

namespace seine {

struct Resource {
  int status = 0;
  Fault fault = Fault::none;  // of the transfer, or why there was none
  Duration elapsed{};
  std::string head;
  std::string body;  // without its codings
};

struct ResourceRequest {
  std::string url;       // canonical, as are the next two
  std::string page;      // that is being rendered
  std::string referrer;  // as far as the page's policy tells it; may be empty
  // It goes to the page's own site, and no other site's frame has made it. Only such a request has cookies
  // and credentials, and may go to a seed's private address.
  bool first_party = false;
  std::vector<std::string> headers;  // "Name: value". They may hold tokens, so they are never written down
  std::string cookies;               // that the browser has, as in a Cookie header
  std::shared_ptr<Ownership> ownership;  // of the page's lease

  // These two are called on the crawler's threads. It gets one answer, or none once it has said that
  // it is not awaited.
  std::function<bool()> is_awaited;
  std::function<void(const Resource&)> answer;
};

class ResourceFetcher {
 public:
  virtual ~ResourceFetcher() = default;
  // From any thread. It returns at once.
  virtual void fetch_resource(std::shared_ptr<const ResourceRequest>) = 0;
};

}  // namespace seine
