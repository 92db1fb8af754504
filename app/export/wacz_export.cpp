#include "app/export/wacz_export.hpp"

#include <zip.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fstream>

#include "app/export/archived_pages.hpp"
#include "app/export/sha256.hpp"
#include "app/export/wacz_index.hpp"
#include "app/pipeline.hpp"
#include "app/temporary_folder.hpp"
#include "base/append_file.hpp"
#include "base/quantities.hpp"
#include "crawler/parse/html/decoded_text.hpp"
#include "crawler/parse/html/page_outline.hpp"
#include "crawler/warc/warc_record.hpp"

namespace seine {
namespace {

namespace fs = std::filesystem;
namespace json = boost::json;

struct ZipMember {
  std::string name;
  fs::path source;
  std::uint64_t length = fs::file_size(source);
};

std::uint64_t write_page_list(ArchivedPages& pages, const fs::path& path) {
  AppendFile list(path, 0);
  list.append(R"({"format": "json-pages-1.0", "id": "pages", "title": "All Pages"})"
              "\n");
  std::uint64_t count = 0;
  const auto is_page = [](Key, const UrlRecord& url) { return may_have_format(url, {Format::html}); };
  pages.for_each("Listing pages", is_page, [&](const ArchivedPage& page) -> ArchivedPages::Conclude {
    if (page.format() != Format::html) return nullptr;
    const StoredPage& stored = page.stored;
    const std::string title =
        html::title_of(html::decode_page_text(stored.body, stored.content_type).text, false);
    json::object row{{"id", fmt::format("{:016x}{:016x}", page.key.high, page.key.low)},
                     {"url", page.record.url},
                     {"ts", stored.date},
                     {"title", title.empty() ? page.record.url : title}};
    if (page.record.depth == 0) row["seed"] = true;
    return [&, line = json::serialize(row) + '\n'] {
      list.append(line);
      ++count;
    };
  });
  return count;
}

json::array resources_of(std::span<const ZipMember> members, Console& console) {
  struct Hashed {
    const ZipMember* member = nullptr;
    std::string hash;
  };
  json::array resources;
  std::size_t next = 0;
  const auto take = [&](Hashed& one) {
    return next < members.size() && (one.member = &members[next++]) != nullptr;
  };
  const auto hash = [](Hashed& one) {
    const File file(one.member->source);
    Sha256 digest;
    std::string piece;
    for (std::uint64_t done = 0; done < one.member->length; done += piece.size()) {
      piece.resize(std::min<std::uint64_t>(1 << 20, one.member->length - done));
      file.read(done, piece.data(), piece.size());
      digest.add(piece);
    }
    one.hash = digest.finish();
  };
  Pipeline<Hashed>().run(take, hash, [&](const Hashed& one) {
    resources.push_back(json::object{{"name", one.member->source.filename().string()},
                                     {"path", one.member->name},
                                     {"hash", one.hash},
                                     {"bytes", one.member->length}});
    if (console.status_due(std::chrono::seconds(10)))
      console.status("Computing digests: " + show_count(resources.size()) + " of " +
                     show_counted(members.size(), "file"));
  });
  return resources;
}

// Nothing is compressed, so that a reader can ask for any range.
void write_zip(const fs::path& path, std::span<const ZipMember> members, Console& console) {
  std::unique_ptr<zip_t, decltype(&zip_discard)> zip(zip_open(path.c_str(), ZIP_CREATE | ZIP_EXCL, nullptr),
                                                     zip_discard);
  const auto require = [&](bool holds) {
    if (!holds)
      throw std::runtime_error(std::string("cannot write the WACZ: ") +
                               (zip ? zip_strerror(zip.get()) : "cannot create it"));
  };
  require(zip != nullptr);
  for (const ZipMember& member : members) {
    zip_source_t* source =
        zip_source_file(zip.get(), member.source.c_str(), 0, static_cast<zip_int64_t>(member.length));
    require(source != nullptr);
    const zip_int64_t index = zip_file_add(zip.get(), member.name.c_str(), source, 0);
    if (index < 0) zip_source_free(source);
    require(index >= 0 && zip_set_file_compression(zip.get(), index, ZIP_CM_STORE, 0) == 0);
  }
  const auto show_progress = [](zip_t*, double share, void* shown_on) {
    Console& shown = *static_cast<Console*>(shown_on);
    if (shown.status_due(std::chrono::seconds(10)))
      shown.status(fmt::format("Writing the WACZ: {:.0f}%", 100 * share));
  };
  zip_register_progress_callback_with_state(zip.get(), 0.001, show_progress, nullptr, &console);
  require(zip_close(zip.get()) == 0);
  std::ignore = zip.release();
  console.clear_status();
}

}  // namespace

void export_wacz(const StoredCrawl& crawl, const fs::path& file, std::ostream& out) {
  const fs::path parent = fs::absolute(file).parent_path();
  if (fs::exists(file)) throw UsageError("--wacz: " + printable(file.string()) + " exists already");
  if (!fs::is_directory(parent))
    throw UsageError("--wacz: there is no directory " + printable(parent.string()));
  const TemporaryFolder scratch(parent, ".seine-wacz");
  std::vector<ZipMember> members;
  if (fs::exists(crawl.folder.archive())) {
    for (const IndexedWarc& warc : write_wacz_index(crawl.folder, scratch.path()))
      members.push_back({"archive/" + warc.path.filename().string(), warc.path, warc.length});
  }
  if (members.empty())
    throw UsageError(printable(crawl.folder.path.string()) + " has no archive. Crawl without --no-warc.");

  const UrlRecords records(crawl);
  ArchivedPages pages(crawl, records);
  const std::uint64_t page_count = write_page_list(pages, scratch.path() / "pages.jsonl");
  for (const fs::path name : {"indexes/index.cdx.gz", "indexes/index.idx", "pages/pages.jsonl"})
    members.push_back({name, scratch.path() / name.filename()});

  const auto add_json = [&](const char* name, const json::object& object) {
    const std::string text = json::serialize(object);
    AppendFile(scratch.path() / name, 0).append(text);
    members.push_back({name, scratch.path() / name});
    return Sha256().add(text).finish();
  };
  const std::string hash =
      add_json("datapackage.json", {{"profile", "data-package"},
                                    {"wacz_version", "1.1.1"},
                                    {"title", printable(file.stem().string())},
                                    {"created", warc_date(std::chrono::system_clock::now())},
                                    {"software", "seine " SEINE_VERSION},
                                    {"resources", resources_of(members, pages.console())}});
  add_json("datapackage-digest.json", {{"path", "datapackage.json"}, {"hash", hash}});
  write_zip(scratch.path() / "whole.wacz", members, pages.console());
  File(scratch.path() / "whole.wacz").sync();
  fs::rename(scratch.path() / "whole.wacz", file);
  out << "Wrote " << printable(file.string()) << ", with " << show_counted(page_count, "page") << " in "
      << show_bytes(fs::file_size(file)) << ".\n";
  pages.report_problems();
}

}  // namespace seine
