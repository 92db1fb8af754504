#include "crawler/archive/recovery.hpp"

#include <algorithm>
#include <set>
#include <sstream>
#include <stdexcept>

#include "crawler/archive/cdxj.hpp"
#include "crawler/archive/warc_file.hpp"
#include "storage/append_file.hpp"

namespace seine {
namespace {

namespace fs = std::filesystem;

constexpr int mark_version = 1;

// Also those of which only an index or a journal is left.
std::set<std::uint32_t> file_numbers(const fs::path& folder) {
  std::set<std::uint32_t> numbers;
  if (!fs::exists(folder)) return numbers;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (const auto number = warc_number(name.substr(0, name.find('.')) + ".warc.gz")) numbers.insert(*number);
  }
  return numbers;
}

void cut(const fs::path& path, std::uint64_t length) {
  fs::resize_file(path, length);
  SyncHandle(path).sync();
}

// The WARC file goes last, since it alone says whose the others are.
void remove_file(const fs::path& folder, std::uint32_t file) {
  fs::remove(index_path(folder, file));
  fs::remove(index_path(folder, file) += ".new");
  fs::remove(journal_path(folder, file));
  fs::remove(folder / warc_name(file));
  sync_folder(folder);
}

// The index is cut first: a file that is longer than the mark shows that work is left.
void cut_to_mark(const fs::path& folder, const ArchiveMark& mark) {
  const fs::path warc = folder / warc_name(mark.file);
  if (fs::file_size(warc) <= mark.length) return;
  write_index(folder, mark.file, mark.length);
  cut(warc, mark.length);
}

bool has_only_a_torn_warcinfo(const fs::path& folder, std::uint32_t file) {
  constexpr std::uint64_t smallest_file_with_an_exchange = 1000;
  return fs::file_size(folder / warc_name(file)) < smallest_file_with_an_exchange &&
         WarcFile::crawl_of(folder, file).empty();
}

// A line of the journal is written before its record, so it names the exchange that a crash tore.
// Nothing else is cut: bytes that the journal does not know of may be whole records.
void close_if_open(const fs::path& folder, std::uint32_t file) {
  if (!fs::exists(journal_path(folder, file))) return;
  const fs::path warc = folder / warc_name(file);
  const bool present = fs::exists(warc);
  const IndexExtent index =
      write_index(folder, file, present ? fs::file_size(warc) : ArchiveMark::whole_file);
  if (index.end == 0 && (!present || index.left_out || has_only_a_torn_warcinfo(folder, file))) {
    return remove_file(folder, file);
  }
  if (index.left_out) cut(warc, index.end);
  fs::remove(journal_path(folder, file));
}

}  // namespace

std::string ArchiveMark::text() const {
  return std::to_string(mark_version) + ' ' + crawl + ' ' + std::to_string(file) + ' ' +
         std::to_string(length);
}

ArchiveMark ArchiveMark::parse(std::string_view text) {
  ArchiveMark mark;
  if (text.empty()) {
    const std::string id = new_record_id();
    mark.crawl = id.substr(1, id.size() - 2);
    return mark;
  }
  int version = 0;
  std::istringstream(std::string(text)) >> version >> mark.crawl >> mark.file >> mark.length;
  if (mark.text() != text) {
    throw std::runtime_error(
        "the crawl's record of its archive is damaged, or is from a later release of seine");
  }
  return mark;
}

std::uint32_t recover_archive(const fs::path& folder, const ArchiveMark& mark) {
  for (const std::uint32_t file : file_numbers(folder)) {
    if (file >= mark.file && WarcFile::crawl_of(folder, file) == mark.crawl) {
      if (file == mark.file) {
        cut_to_mark(folder, mark);
      } else {
        remove_file(folder, file);
      }
    }
    close_if_open(folder, file);
  }
  const std::set<std::uint32_t> left = file_numbers(folder);
  return left.empty() ? mark.file : std::max(mark.file, *left.rbegin());
}

}  // namespace seine
