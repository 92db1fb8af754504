#include "app/crawl/rescan.hpp"

#include "base/quantities.hpp"
#include "crawler/stored_answer.hpp"
#include "frontier/model/last_good.hpp"

namespace seine {

using namespace std::chrono_literals;

bool Rescanner::read_links(const UrlRecord& page, LinkList& links) {
  if (progress_ != nullptr && ++pages_ % 64 == 0 && progress_->status_due(10s))
    progress_->status("Rescanning archived pages for links: " + show_count(pages_));
  const ArchivePlace& place = revisit_has_failed(page) ? page.last_good.archive : page.archive;
  auto answer = place.stored ? read_stored_head(archive_, {place.file, place.offset}) : std::nullopt;
  const auto body = answer && answer->url == page.url ? read_stored_body(archive_, *answer) : std::nullopt;
  if (!body) return false;
  Visit visit{
      {.kind = page.sitemap ? LeaseKind::sitemap : LeaseKind::page, .url = page.url, .depth = page.depth},
      std::move(answer->response)};
  reader_.read(visit, *body, links);
  return true;
}

void Rescanner::scan_all_if_needed(Console& console) {
  progress_ = &console;
  const Rescanned done = rescan_if_needed(partition_, *this);
  progress_ = nullptr;
  if (done.pages > 0) {
    console.info("The crawl is wider than before. Rescanned " + show_counted(done.pages, "archived page") +
                 (done.accepted > 0 ? " and found " + show_counted(done.accepted, "more URL") : "") + '.');
  }
  if (done.requeued > 0) {
    console.info("The crawl is wider than before. " + show_counted(done.requeued, "page is", "pages are") +
                 " not in the archive, and will be fetched again to find links.");
  }
  if (done.left_out > 0) {
    console.info("The links of " + show_counted(done.left_out, "earlier page") +
                 " cannot be rescanned without the archive. To fetch the pages again, use `seine forget`.");
  }
}

}  // namespace seine
