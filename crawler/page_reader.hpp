#pragma once

#include <string>
#include <string_view>

#include "crawler/fetch/fetch_options.hpp"
#include "crawler/fetch/response.hpp"
#include "crawler/warc/archive.hpp"
#include "frontier/model/link.hpp"

namespace seine {

struct ReadingOptions {
  std::string robots_token = "seine";
  bool assets = false;
};

// Turns a response into what the frontier wants to hear: it archives the response, decodes its body,
// and finds its links or its robots.txt rules. Safe from any thread.
class PageReader {
 public:
  // `archive` may be null.
  PageReader(const ReadingOptions& options, const FetchOptions& fetching, Archive* archive)
      : options_(options), fetching_(fetching), archive_(archive) {}

  // Completes the visit's outcome, and replaces `links`, which borrow the visit and its body. Throws only if
  // the archive cannot be written.
  void read(Visit&, LinkList& links) const;
  // The same for an answer that is in the archive already.
  void read_stored(Visit&, std::string_view body, LinkList& links) const;
  // Whether `read` may find links in the answer that a URL has had.
  bool may_find_links(const UrlRecord&) const;

 private:
  void archive(Visit&) const;
  void read_robots(Visit&, std::string_view body, LinkList&) const;
  void read_page(Visit&, std::string_view body, LinkList&) const;

  const ReadingOptions& options_;
  const FetchOptions& fetching_;
  Archive* archive_;
};

}  // namespace seine
