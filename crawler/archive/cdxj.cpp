#include "crawler/archive/cdxj.hpp"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <optional>
#include <stdexcept>
#include <vector>

#include "crawler/archive/surt.hpp"
#include "crawler/archive/warc_record.hpp"
#include "frontier/ascii.hpp"
#include "storage/append_file.hpp"

namespace seine {
namespace {

namespace fs = std::filesystem;

// No value here needs a JSON escape: a canonical URL has no quote, backslash or control character.
std::string member(std::string_view name, std::string_view value) {
  return std::string("\"").append(name).append("\": \"").append(value) += '"';
}

std::optional<std::uint64_t> number_after(std::string_view line, std::string_view start) {
  const std::size_t at = line.rfind(start);
  std::uint64_t number = 0;
  if (at == std::string_view::npos) return {};
  std::from_chars(line.data() + at + start.size(), line.data() + line.size(), number);
  return number;
}

// Nothing for a line that a crash has torn.
std::optional<std::uint64_t> end_of_record(std::string_view line) {
  const auto offset = number_after(line, R"("offset": ")");
  const auto length = number_after(line, R"("length": ")");
  if (!offset || !length || !line.ends_with("\"}") || line.find('\0') != std::string_view::npos) return {};
  return *offset + *length;
}

std::string read_whole(const fs::path& path) {
  std::string text(fs::file_size(path), '\0');
  if (!std::ifstream(path, std::ios::binary).read(text.data(), static_cast<std::streamsize>(text.size()))) {
    throw std::runtime_error("cannot read " + path.string());
  }
  return text;
}

void replace_with_lines(const fs::path& path, const std::vector<std::string_view>& lines) {
  const fs::path draft = fs::path(path) += ".new";
  AppendFile file(draft, 0);
  std::string batch;
  for (const std::string_view line : lines) {
    batch.append(line) += '\n';
    if (batch.size() < 1 << 20) continue;
    file.append(batch);
    batch.clear();
  }
  file.append(batch);
  file.sync();
  fs::rename(draft, path);
  sync_folder(path.parent_path());
}

}  // namespace

IndexEntry::IndexEntry(std::string_view url, std::string_view date, std::string_view type, int status,
                       std::string_view digest)
    : start_(surt_key(url) + ' ') {
  std::copy_if(date.begin(), date.end(), std::back_inserter(start_), ascii::is_digit);
  const bool usable_type = !type.empty() && type.find_first_of("\"\\") == std::string_view::npos;
  start_ += " {" + member("url", url) + ", " + member("mime", usable_type ? type : "unk") + ", " +
            member("status", std::to_string(status)) + ", ";
  if (!digest.empty()) start_ += member("digest", digest.substr(digest.find(':') + 1)) + ", ";
}

std::string IndexEntry::line(ArchiveLocation location, std::uint64_t length) const {
  return start_ + member("length", std::to_string(length)) + ", " +
         member("offset", std::to_string(location.offset)) + ", " +
         member("filename", warc_name(location.file)) + "}\n";
}

fs::path index_path(const fs::path& folder, std::uint32_t file) {
  return (folder / warc_name(file)).replace_extension().replace_extension(".cdxj");
}

fs::path journal_path(const fs::path& folder, std::uint32_t file) {
  return index_path(folder, file) += ".open";
}

IndexExtent write_index(const fs::path& folder, std::uint32_t file, std::uint64_t length) {
  const fs::path index = index_path(folder, file);
  const fs::path journal = journal_path(folder, file);
  const fs::path& source = fs::exists(journal) ? journal : index;
  if (!fs::exists(source)) return {};

  const std::string text = read_whole(source);
  std::vector<std::string_view> lines;
  IndexExtent extent;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = ascii::take_until(rest, '\n');
    const std::optional<std::uint64_t> end = end_of_record(line);
    if (!end) continue;
    if (*end > length) {
      extent.left_out = true;
      continue;
    }
    lines.push_back(line);
    extent.end = std::max(extent.end, *end);
  }
  std::sort(lines.begin(), lines.end());
  replace_with_lines(index, lines);
  return extent;
}

}  // namespace seine
