#include "app/crawl/rescan.hpp"

#include "base/quantities.hpp"
#include "crawler/stored_answer.hpp"
#include "frontier/model/last_good.hpp"

namespace seine {

using namespace std::chrono_literals;

bool Rescanner::read_links(const UrlRecord& page, LinkList& links) const {
  const ArchivePlace& place = revisit_has_failed(page) ? page.last_good.archive : page.archive;
  auto answer = place.stored ? read_stored_head(archive_, {place.file, place.offset}) : std::nullopt;
  const auto body = answer && answer->url == page.url ? read_stored_body(archive_, *answer) : std::nullopt;
  if (!body) return false;
  Visit visit{
      {.kind = page.sitemap ? LeaseKind::sitemap : LeaseKind::page, .url = page.url, .depth = page.depth},
      std::move(answer->response)};
  reader_.read_stored(visit, *body, links);
  return true;
}

void Rescanner::scan_all_if_needed(Console& console) {
  if (!partition_.needs_rescan()) return;
  std::uint64_t pages = 0;
  const Partition::Rescanned done =
      partition_.rescan([&](const UrlRecord& page) { return reader_.may_find_links(page); },
                        [&](const UrlRecord& page, LinkList& links) {
                          if (++pages % 64 == 0 && console.status_due(10s))
                            console.status("Reading the links of earlier pages again: " + show_count(pages));
                          return read_links(page, links);
                        });
  if (done.pages > 0) {
    console.info("The crawl is wider than before. The links of " + show_counted(done.pages, "page") +
                 " were read again from the archive, and gave " + show_counted(done.accepted, "further URL") +
                 '.');
  }
  if (done.requeued > 0) {
    console.info("The crawl is wider than before. " + show_counted(done.requeued, "page is", "pages are") +
                 " not in the archive, and will be fetched again for the links.");
  }
  if (done.left_out > 0) {
    console.info("The links of " + show_counted(done.left_out, "earlier page") +
                 " cannot be read again without the archive. To fetch those again, use `seine forget`.");
  }
}

void Rescanner::scan_shallower_pages() {
  partition_.rescan_shallower_pages(
      [&](const UrlRecord& page) { return reader_.may_find_links(page); },
      [&](const UrlRecord& page, LinkList& links) { return read_links(page, links); });
}

}  // namespace seine
