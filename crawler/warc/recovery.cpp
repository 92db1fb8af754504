#include "crawler/warc/recovery.hpp"

#include <algorithm>
#include <set>
#include <sstream>
#include <stdexcept>

#include "base/file.hpp"
#include "crawler/parse/http_head.hpp"
#include "crawler/warc/cdxj.hpp"
#include "crawler/warc/warc_file.hpp"

namespace seine {
namespace {

namespace fs = std::filesystem;

constexpr int mark_version = 2;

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

void remove_file(const fs::path& folder, std::uint32_t file) {
  fs::remove(folder / warc_name(file));
  fs::remove(index_path(folder, file));
  fs::remove(journal_path(folder, file));
  sync_folder(folder);
}

// Adds a line for each answer from `offset` on, and returns where the last whole record ends. Past damage it
// goes on only where the journal has a record: a body that is itself a WARC file must not pass for ours.
std::uint64_t index_records(WarcReader& warc, ArchiveLocation from, const std::vector<IndexLine>& journal,
                            std::vector<IndexLine>& lines) {
  std::uint64_t end = from.offset;
  for (std::uint64_t offset = end;;) {
    const std::optional<WarcRecord> record = warc.record_at(offset);
    if (!record) {
      const auto next = std::ranges::upper_bound(journal, offset, {}, &IndexLine::offset);
      if (next == journal.end()) return end;
      offset = next->offset;
      continue;
    }
    if (const std::string type = record->field("WARC-Type"); type == "response" || type == "revisit") {
      const IndexEntry entry(record->field("WARC-Target-URI"), record->field("WARC-Date"),
                             std::string_view(record->block).substr(0, head_length(record->block)),
                             type == "revisit", record->field("WARC-Payload-Digest"));
      std::string text = entry.line({from.file, offset}, record->stored_length);
      text.pop_back();
      lines.push_back({std::move(text), offset, record->stored_length});
    }
    end = offset += record->stored_length;
  }
}

// The first `synced` bytes, and the journal's lines for them, are known to be on the disk. After a power cut
// either file may have more or less of the rest than the other.
void close_file(const fs::path& folder, std::uint32_t file, std::uint64_t synced) {
  const fs::path path = folder / warc_name(file);
  const std::uint64_t size = fs::file_size(path);
  const std::vector<IndexLine> journal = read_index(journal_path(folder, file));
  const auto ends_there = [&](const IndexLine& line) { return line.offset + line.length == synced; };
  if (synced > size || std::ranges::none_of(journal, ends_there)) synced = 0;
  std::vector<IndexLine> lines(journal.begin(),
                               std::ranges::lower_bound(journal, synced, {}, &IndexLine::offset));

  WarcReader warc(path);
  const std::uint64_t end = index_records(warc, {file, synced}, journal, lines);
  // Only the end of a file that was being written can be torn, and damage is no end while a record follows.
  const bool torn = end < size && fs::exists(journal_path(folder, file)) && !warc.find_record(end);
  if (size == 0 || (torn && end == 0)) return remove_file(folder, file);
  const File repaired(path, O_WRONLY);
  repaired.truncate(torn ? end : size);
  repaired.sync();
  write_index(folder, file, std::move(lines));
  fs::remove(journal_path(folder, file));
}

}  // namespace

std::string ArchiveMark::text() const {
  std::ostringstream out;
  out << mark_version << ' ' << crawl << ' ' << file << ' ' << length;
  for (const ArchiveLocation answer : uncommitted) out << ' ' << answer.file << ' ' << answer.offset;
  return out.str();
}

ArchiveMark ArchiveMark::parse(std::string_view text) {
  ArchiveMark mark;
  if (text.empty()) {
    const std::string id = new_record_id();
    mark.crawl = id.substr(1, id.size() - 2);
    return mark;
  }
  int version = 0;
  std::istringstream in{std::string(text)};
  in >> version >> mark.crawl >> mark.file >> mark.length;
  for (ArchiveLocation answer; in >> answer.file >> answer.offset;) mark.uncommitted.insert(answer);
  if (version < 1 || version > mark_version || mark.text().substr(1) != text.substr(1)) {
    throw std::runtime_error(
        "the crawl's saved position in its archive is damaged, or was written by a later release of seine");
  }
  return mark;
}

std::uint32_t recover_archive(const fs::path& folder, const ArchiveMark& mark) {
  for (const std::uint32_t file : file_numbers(folder)) {
    if (!fs::exists(journal_path(folder, file))) continue;
    if (fs::exists(folder / warc_name(file))) {
      const bool is_marked = file == mark.file && WarcFile::crawl_of(folder, file) == mark.crawl;
      close_file(folder, file, is_marked ? mark.length : 0);
      continue;
    }
    // The file was moved away, or was never made.
    if (auto lines = read_index(journal_path(folder, file)); !lines.empty())
      write_index(folder, file, std::move(lines));
    fs::remove(journal_path(folder, file));
  }
  const std::set<std::uint32_t> left = file_numbers(folder);
  return left.empty() ? mark.file : std::max(mark.file, *left.rbegin());
}

ArchivedAnswers::ArchivedAnswers(fs::path folder, const ArchiveMark& mark)
    : folder_(std::move(folder)),
      mark_(mark),
      files_(file_numbers(folder_)),
      ready_(mark.uncommitted.rbegin(), mark.uncommitted.rend()) {
  std::erase_if(files_, [&](std::uint32_t file) {
    return file < mark.file || WarcFile::crawl_of(folder_, file) != mark.crawl ||
           (file == mark.file && fs::file_size(folder_ / warc_name(file)) <= mark.length);
  });
}

ArchivedAnswers::ArchivedAnswers(fs::path folder)
    : folder_(std::move(folder)), mark_{.length = 0}, files_(file_numbers(folder_)) {
  std::erase_if(files_, [&](std::uint32_t file) { return !fs::exists(folder_ / warc_name(file)); });
}

std::optional<ArchiveLocation> ArchivedAnswers::next() {
  while (ready_.empty() && !files_.empty()) {
    const std::uint32_t file = files_.extract(files_.begin()).value();
    if (!fs::exists(index_path(folder_, file))) close_file(folder_, file, 0);
    for (const IndexLine& line : read_index(index_path(folder_, file))) {
      if (file != mark_.file || line.offset >= mark_.length) ready_.push_back({file, line.offset});
    }
    std::ranges::reverse(ready_);
  }
  if (ready_.empty()) return {};
  const ArchiveLocation location = ready_.back();
  ready_.pop_back();
  return location;
}

}  // namespace seine
