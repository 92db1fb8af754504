#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "crawler/fetch/body.hpp"
#include "crawler/fetch/disk_budget.hpp"
#include "crawler/fetch/resource.hpp"
#include "crawler/warc/exchange.hpp"
#include "frontier/model/lease.hpp"

namespace seine {

// What came back for one request, as far as it came.
struct Response {
  // All that can be said before the body is read. Its fault is the transfer's, whatever the status.
  Outcome outcome;
  std::chrono::system_clock::time_point start;
  bool through_proxy = false;

  std::string head;        // the status line and the headers
  DiskBudget::Claim room;  // for the body, until that is archived and gone
  Body body;               // with its codings; empty where it was not kept

  std::string content_type;
  std::string content_encoding;  // all of the body's codings, for `decode_body`
  std::string location;
  std::string refresh;
  std::vector<std::string> robots_tags;
  std::string links;            // all Link headers, as one
  std::string referrer_policy;  // likewise
  std::string decoded;          // the body without its codings, once it is read and if it has any
  Snapshot snapshot;            // if the page was rendered
};

// The request has gone out, and is to be made again at no cost to its URL.
inline void defer(Outcome& outcome) {
  outcome.status = 0;
  outcome.fault = Fault::deferred;
  outcome.detail.clear();
  outcome.cut_off = true;
}

class SiteCookies;

// A lease on its way through the crawler.
struct Visit {
  Lease lease;
  Response response;
  SiteCookies* cookies = nullptr;  // while it is with a fetcher; null if cookies are not kept
  std::shared_ptr<const ResourceRequest> resource;  // with a lease of that kind
  ResourceFetcher* resources = nullptr;             // while it is on a thread where a processor may wait
};

}  // namespace seine
