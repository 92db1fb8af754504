#include "app/export/text_export.hpp"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "app/export/archived_pages.hpp"
#include "app/export/page_columns.hpp"
#include "app/export/page_folder.hpp"
#include "app/export/page_json.hpp"
#include "app/export/selection.hpp"
#include "crawler/extract/near_duplicates.hpp"
#include "crawler/extract/repeated_blocks.hpp"

namespace seine {
namespace {

using extract::RepeatedBlocks;
using Conclude = ArchivedPages::Conclude;

class TextExporter {
 public:
  TextExporter(const StoredCrawl& crawl, const ExportCall& call, TableWriter::Format format,
               std::ostream& out)
      : whole_(call.whole),
        fields_(call.selected),
        records_(crawl),
        selection_(crawl, call),
        pages_(crawl, records_),
        page_columns_(crawl, records_),
        duplicates_(crawl.manifest.stats.urls.fetched),
        folder_(call.text ? std::nullopt : std::make_optional<PageFolder>("--markdown", call.markdown)),
        table_(out, format, PageColumns::after({"url", "file", "duplicate_of"})) {}

  void run() {
    if (!whole_) learn_repeated_blocks();
    pages_.for_each(
        "Extracting text", [this](Key, const UrlRecord& url) { return is_chosen(url); },
        [this](const ArchivedPage& page) { return page.format() == Format::html ? process(page) : nullptr; });
    table_.finish();
    pages_.report_problems();
  }

 private:
  bool is_chosen(const UrlRecord& url) const {
    const Format format = format_of(type_of_page(url));
    return (format == Format::html || format == Format::unknown) && selection_.includes_page(url);
  }

  // The records come in the order of their hashes, so each site's first ones are a fair sample.
  void learn_repeated_blocks() {
    constexpr std::size_t most_sampled_pages = 100'000;
    boost::unordered_flat_map<std::string, std::vector<Key>> by_site;
    std::size_t sampled = 0;
    records_.for_each([&](Key key, const UrlRecord& url) {
      if (sampled == most_sampled_pages || !is_chosen(url)) return;
      std::vector<Key>& sample = by_site[std::string(UrlView(url.url).authority())];
      if (sample.size() == RepeatedBlocks::pages_in_a_sample) return;
      sample.push_back(key);
      ++sampled;
    });
    const auto is_sampled = [&](Key key, const UrlRecord& url) {
      const auto site =
          url.url.empty() ? by_site.end() : by_site.find(std::string(UrlView(url.url).authority()));
      return site != by_site.end() && site->second.size() >= RepeatedBlocks::least_repeats &&
             std::ranges::count(site->second, key) > 0;
    };
    pages_.for_each(
        "Looking for repeated text", is_sampled, [this](const ArchivedPage& archived) -> Conclude {
          if (archived.format() != Format::html) return nullptr;
          const UrlView url(archived.record.url);
          const extract::Page page(archived.stored.body, archived.stored.content_type, url, false);
          return [this, site = std::string(url.authority()),
                  hashes = RepeatedBlocks::hashes_of(url.authority(), page.layout, page.kept)] {
            if (!repeated_.is_full()) repeated_.add_page(site, hashes);
          };
        });
  }

  Conclude process(const ArchivedPage& archived) {
    const UrlRecord& url = archived.record;
    extract::Page page(archived.stored.body, archived.stored.content_type, UrlView(url.url), whole_);
    repeated_.remove_from(UrlView(url.url).authority(), page.layout, page.kept);
    const std::string plain = page.write(extract::TextFormat::plain);
    const auto signature = extract::signature_of(plain);
    const auto original = [this, signature, key = archived.key] {
      const auto found = signature ? duplicates_.find_or_add(*signature, key) : std::nullopt;
      return found ? records_.get(*found).url : "";
    };
    if (folder_) {
      std::vector<TableWriter::Cell> row = {url.url, "", ""};
      page_columns_.append_to(row, url);
      return [this, original, row, text = page.write(extract::TextFormat::markdown)]() mutable {
        row[1] = folder_->add(UrlView(std::get<std::string>(row[0])), ".md", text);
        row[2] = original();
        table_.write(table_.format(row));
      };
    }
    boost::json::object object = page_json(url.url, page, plain, fields_);
    object["truncated"] = page.document.is_cut_short() || !archived.is_whole;
    object["time"] = rfc_3339(url.last_good.archive.stored ? url.last_good.time : url.time);
    object["seed"] = text_or_null(page_columns_.seed_of(url.url, url.via));
    object["digest"] = text_or_null(archived.stored.digest);
    return [this, original, object = std::move(object)]() mutable {
      object["duplicate_of"] = text_or_null(original());
      table_.write(boost::json::serialize(object) + '\n');
    };
  }

  bool whole_;
  const SelectedFields fields_;
  const UrlRecords records_;
  const Selection selection_;
  ArchivedPages pages_;
  PageColumns page_columns_;
  RepeatedBlocks repeated_;
  extract::NearDuplicates duplicates_;
  std::optional<PageFolder> folder_;
  TableWriter table_;
};

}  // namespace

void export_text(const StoredCrawl& crawl, const ExportCall& call, TableWriter::Format format,
                 std::ostream& out) {
  TextExporter(crawl, call, format, out).run();
}

}  // namespace seine
