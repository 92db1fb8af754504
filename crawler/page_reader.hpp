#pragma once

#include <string>
#include <string_view>

#include "crawler/fetch/fetch_options.hpp"
#include "crawler/page_processor.hpp"

namespace seine {

struct ReadingOptions {
  std::string robots_token = "seine";
  bool assets = false;
  bool keeps_routes = false;
  // A page that is visited again always gets a digest. With this, every page does.
  bool digests = false;
  // Where an earlier copy without a digest is read from, and the mark of that archive's pages.
  std::filesystem::path archive;
  std::uint32_t archive_id = 0;
};

// Turns a response into what the frontier wants to hear: it decodes the body, and finds its links or its
// robots.txt rules.
class PageReader final : public PageProcessor {
 public:
  PageReader(const ReadingOptions& options, const FetchOptions& fetching)
      : options_(options), fetching_(fetching) {}

  void process(Visit& visit, LinkList& links) const override {
    read(visit, visit.response.body.bytes(), links);
  }
  // Completes the visit's outcome, and replaces `links`, which borrow the visit and the body.
  void read(Visit&, std::string_view body, LinkList& links) const;
  // Whether `read` may find links in the answer that a URL has had.
  bool may_find_links(const UrlRecord&) const;

 private:
  void read_robots(Visit&, std::string_view body, LinkList&) const;
  std::uint64_t digest_of_earlier_copy(const Lease&) const;
  void read_page(Visit&, std::string_view body, LinkList&) const;

  const ReadingOptions& options_;
  const FetchOptions& fetching_;
};

}  // namespace seine
