#include "app/crawl/page_table.hpp"

#include "base/ascii.hpp"
#include "crawler/parse/media_type.hpp"
#include "crawler/warc/page_label.hpp"
#include "frontier/model/url_result.hpp"
#include "server/stats/rendering_text.hpp"
#include "server/stats/stats_model.hpp"
#include "storage/codec.hpp"

namespace seine {
namespace {

using SteadyClock = std::chrono::steady_clock;

// A store's scan has no other way to end early.
struct OutOfTime : std::exception {};

// The URLs that are nearest to a seed, with pages before assets.
class NearestUrls {
 public:
  void add(const UrlRecord& url) {
    ++matching_;
    if (heap_.size() == PageList::most_rows && !is_nearer(url, heap_.front())) return;
    heap_.push_back(url);
    std::ranges::push_heap(heap_, is_nearer);
    if (heap_.size() <= PageList::most_rows) return;
    std::ranges::pop_heap(heap_, is_nearer);
    heap_.pop_back();
  }

  PageList::Part rows(const std::function<PageRow(const UrlRecord&)>& row_of) {
    std::ranges::sort_heap(heap_, is_nearer);
    PageList::Part part{.matching = matching_};
    for (const UrlRecord& url : heap_) part.rows.push_back(row_of(url));
    return part;
  }

 private:
  static bool is_nearer(const UrlRecord& one, const UrlRecord& other) {
    return std::tie(one.trap_state.asset, one.depth, one.url) <
           std::tie(other.trap_state.asset, other.depth, other.url);
  }

  std::vector<UrlRecord> heap_;
  std::uint64_t matching_ = 0;
};

}  // namespace

PageList list_pages(const Store& store, const std::filesystem::path& archive, std::uint32_t archive_id,
                    const PageQuery& query) {
  const auto deadline = SteadyClock::now() + query.time_limit;
  const auto title_of = [&](const UrlRecord& url) {
    const ArchivePlace& place = best_copy(url);
    const bool can_be_read = place.stored && place.node == archive_id &&
                             format_of(type_of_page(url)) == Format::html &&
                             SteadyClock::now() < deadline + 4 * query.time_limit;
    return can_be_read ? read_label(archive, {place.file, place.offset}).title : "";
  };
  const auto has_search = [&](const std::string& text) {
    return ascii::lower(text).find(query.search) != ascii::npos;
  };

  PageList list;
  NearestUrls pages;
  NearestUrls broken;
  try {
    store.scan(Table::urls, [&](Key, std::string_view bytes) {
      if (SteadyClock::now() > deadline) throw OutOfTime();
      const auto url = decode<UrlRecord>(bytes);
      if (url.status == 0 && url.state != UrlState::failed) return;
      ++list.searched;
      if (!query.search.empty() && !has_search(url.url) && !has_search(url.type) &&
          !has_search(rendering_label(url.rendering)) && std::to_string(url.status) != query.search &&
          !has_search(title_of(url)))
        return;
      pages.add(url);
      if (is_broken(url)) broken.add(url);
    });
    list.is_whole = true;
  } catch (const OutOfTime&) {  // NOLINT(bugprone-empty-catch)
  }
  const auto row_of = [&](const UrlRecord& url) {
    const bool has_failed = url.state == UrlState::failed;
    const std::string via =
        is_broken(url) ? decode<UrlRecord>(store.get(Table::urls, url.via).value_or("")).url : "";
    return PageRow{url.url,
                   has_failed ? std::uint16_t{0} : url.status,
                   has_failed ? std::string(words_for(url.fault)) : "",
                   url.type,
                   url.bytes,
                   url.depth,
                   title_of(url),
                   via,
                   rendering_label(url.rendering)};
  };
  list.pages = pages.rows(row_of);
  list.broken = broken.rows(row_of);
  return list;
}

}  // namespace seine
