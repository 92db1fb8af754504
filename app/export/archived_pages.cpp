#include "app/export/archived_pages.hpp"

#include <iostream>
#include <thread>

#include "app/pipeline.hpp"
#include "base/quantities.hpp"
#include "crawler/parse/html/page_links.hpp"
#include "crawler/warc/warc_record.hpp"

namespace seine {

Format format_of_page(const StoredPage& stored) {
  const Format named = format_of(media_type_of(stored.content_type));
  return named == Format::unknown && looks_like_html(stored.body) ? Format::html : named;
}

bool may_have_format(const UrlRecord& url, std::initializer_list<Format> formats) {
  const Format format = format_of(type_of_page(url));
  return has_page(url) && (format == Format::unknown || std::ranges::count(formats, format) > 0);
}

std::optional<ArchivedPage> ArchivedPages::read(Key key, UrlRecord url, std::size_t longest) {
  const ArchivePlace place = best_copy(url);
  const auto file = crawl_.folder.archive() / warc_name(place.file);
  if (const bool is_unstored = !crawl_.why_not_archived(url).empty();
      is_unstored || !std::filesystem::exists(file)) {
    const std::scoped_lock lock(mutex_);
    (is_unstored ? unstored_ : missing_files_[file.string()]).add();
    return {};
  }
  try {
    StoredPage stored = read_page(crawl_.folder.archive(), {place.file, place.offset});
    const bool is_whole = decode_page(stored, longest);
    return ArchivedPage{key, std::move(url), std::move(stored), is_whole, records_.keeps_routes()};
  } catch (const std::runtime_error& damage) {
    console_.warn(url.url + ": " + damage.what());
    const std::scoped_lock lock(mutex_);
    damaged_.add();
    return {};
  }
}

struct ArchivedPages::Place {
  std::uint32_t file;
  std::uint64_t offset;
  Key key;

  bool operator<(const Place& other) const {
    return std::tie(file, offset, key) < std::tie(other.file, other.offset, other.key);
  }
};

// The next two million, so that memory stays flat. Each call reads all records.
std::vector<ArchivedPages::Place> ArchivedPages::places_after(const std::optional<Place>& last,
                                                              const Choose& choose,
                                                              std::uint64_t& total) const {
  constexpr std::size_t most_places = 2'000'000;
  std::vector<Place> heap;
  total = 0;
  records_.for_each([&](Key key, const UrlRecord& url) {
    if (!choose(key, url)) return;
    ++total;
    const Place place{best_copy(url).file, best_copy(url).offset, key};
    if (last && !(*last < place)) return;
    heap.push_back(place);
    std::push_heap(heap.begin(), heap.end());
    if (heap.size() <= most_places) return;
    std::pop_heap(heap.begin(), heap.end());
    heap.pop_back();
  });
  std::sort_heap(heap.begin(), heap.end());
  return heap;
}

void ArchivedPages::for_each(const std::string& activity, const Choose& choose,
                             const std::function<Conclude(ArchivedPage&)>& process) {
  struct PageBatch {
    std::span<const Place> places;
    std::vector<Conclude> conclusions;
  };
  unstored_.in_this_pass = damaged_.in_this_pass = 0;
  for (auto& file : missing_files_) file.second.in_this_pass = 0;
  std::uint64_t total = 0;
  std::uint64_t done = 0;
  std::span<const Place> rest;
  const auto split = [&](PageBatch& batch) {
    batch.places = rest.first(std::min<std::size_t>(rest.size(), 4));
    rest = rest.subspan(batch.places.size());
    return !batch.places.empty();
  };
  const auto transform = [&](PageBatch& batch) {
    for (const Place& place : batch.places) {
      if (auto page = read(place.key, records_.get(place.key), max_scanned_bytes))
        batch.conclusions.push_back(process(*page));
    }
  };
  const auto conclude = [&](PageBatch& batch) {
    for (const Conclude& conclusion : std::exchange(batch.conclusions, {})) {
      if (conclusion) conclusion();
    }
    done += batch.places.size();
    if (console_.status_due(std::chrono::seconds(10)))
      console_.status(activity + ": " + show_count(done) + " of " + show_counted(total, "page"));
  };
  for (std::optional<Place> last; !last || done < total;) {
    const std::vector<Place> places = places_after(last, choose, total);
    if (places.empty()) break;
    rest = places;
    Pipeline<PageBatch>(4 * std::max(2U, std::thread::hardware_concurrency()))
        .run(split, transform, conclude);
    last = places.back();
  }
  console_.clear_status();
}

void ArchivedPages::report_problems() const {
  if (!unstored_.empty())
    std::cerr << "seine: " << show_counted(unstored_.most, "page is", "pages are") << " not in "
              << (crawl_.node ? "this node's" : "the") << " archive\n";
  for (const auto& [file, pages] : missing_files_)
    std::cerr << "seine: " << show_counted(pages.most, "page is", "pages are") << " in " << printable(file)
              << ", which is missing\n";
  if (!damaged_.empty())
    std::cerr << "seine: " << show_counted(damaged_.most, "page has", "pages have") << " a damaged record\n";
  if (damaged_.empty() && missing_files_.empty()) return;
  std::cerr << "seine: to fetch these pages again, run `seine forget DIR --missing` and resume the crawl\n";
  throw Exit(ExitStatus::failed);
}

}  // namespace seine
