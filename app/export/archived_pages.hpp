// Reads the pages of a stored crawl, and keeps count of those that it cannot read.
#pragma once

#include <map>
#include <mutex>

#include "app/console.hpp"
#include "app/export/url_records.hpp"
#include "crawler/parse/media_type.hpp"
#include "crawler/warc/stored_page.hpp"

namespace seine {

// By its type, or else by its first bytes. The page is decoded.
Format format_of_page(const StoredPage&);

struct ArchivedPage {
  Key key;
  UrlRecord record;
  StoredPage stored;  // without its content coding
  bool is_whole = false;
  bool keeps_routes = false;  // its crawl does

  Format format() const { return format_of_page(stored); }
};

class ArchivedPages {
 public:
  ArchivedPages(const StoredCrawl& crawl, const UrlRecords& records) : crawl_(crawl), records_(records) {}

  // Any thread may call it. It decodes at most so many bytes.
  std::optional<ArchivedPage> read(Key, UrlRecord, std::size_t longest);

  using Choose = std::function<bool(Key, const UrlRecord&)>;
  using Conclude = std::function<void()>;
  // `process` runs on all cores. What it returns, unless that is null, runs for one page at a time, in the
  // order in which the pages were fetched. The progress line begins with `activity`. A page is cut where a
  // crawl stops looking for its links.
  void for_each(const std::string& activity, const Choose&,
                const std::function<Conclude(ArchivedPage&)>& process);

  // Tells of the pages that could not be read. Throws Exit if the archive should have had them.
  void report_problems() const;

  Console& console() { return console_; }

 private:
  struct Place;
  std::vector<Place> places_after(const std::optional<Place>&, const Choose&, std::uint64_t& total) const;

  // A page may be tried again in a second pass, and counts once.
  struct Count {
    std::uint64_t in_this_pass = 0;
    std::uint64_t most = 0;
    void add() { most = std::max(most, ++in_this_pass); }
    bool empty() const { return most == 0; }
  };

  const StoredCrawl& crawl_;
  const UrlRecords& records_;
  Console console_{false};
  std::mutex mutex_;  // guards the rest
  Count unstored_;
  Count damaged_;
  std::map<std::string, Count> missing_files_;  // pages, by their file
};

// Whether the URL has a page whose type is one of these, or is not known.
bool may_have_format(const UrlRecord&, std::initializer_list<Format>);

}  // namespace seine
