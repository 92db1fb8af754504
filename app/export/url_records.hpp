#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/crawl/stored_crawl.hpp"
#include "frontier/model/url_result.hpp"
#include "frontier/url/parameter_stripper.hpp"

namespace seine {

// Where a URL's redirects lead.
struct RedirectChain {
  std::vector<Key> passed;       // the URL first, and the end last
  std::string end_url;           // empty where a folder of the first release does not know it
  std::optional<UrlRecord> end;  // nothing if the end was not accepted
  bool endless = false;          // it runs in a circle, or was cut off by --max-redirects
};

// Reads the records of a stored crawl's URLs. Any thread may call it.
class UrlRecords {
 public:
  enum class Refresh { ignored, followed };

  explicit UrlRecords(const StoredCrawl&);

  std::optional<UrlRecord> find(Key) const;
  // An empty record if there is none.
  UrlRecord get(Key fingerprint) const { return find(fingerprint).value_or(UrlRecord()); }
  void for_each(const std::function<void(Key, const UrlRecord&)>&) const;
  // Also the URLs that are queued for a later visit, which `for_each` gives too.
  void for_each_queued(const std::function<void(const std::string& url, const QueueEntry&)>&) const;

  // The target of its redirect or its refresh. Empty if it has neither.
  std::string location_of(const UrlRecord&) const;
  RedirectChain follow(const std::string& url, Refresh) const;
  bool keeps_routes() const { return rules_.keeps_routes(); }
  // A link without the parameters and the route that the crawl has stripped from it.
  std::string as_stored(const std::string& url) const;

 private:
  Key key_of(const std::string& url) const { return fingerprint_(as_stored(url)); }

  const Store& store_;
  Fingerprinter fingerprint_;
  RuleSettings rules_;
  ParameterStripper stripper_;
};

}  // namespace seine
