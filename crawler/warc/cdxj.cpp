#include "crawler/warc/cdxj.hpp"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <optional>
#include <stdexcept>
#include <utility>

#include "base/append_file.hpp"
#include "base/ascii.hpp"
#include "crawler/parse/http_head.hpp"
#include "crawler/parse/media_type.hpp"
#include "crawler/warc/surt.hpp"
#include "crawler/warc/warc_record.hpp"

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

}  // namespace

IndexEntry::IndexEntry(std::string_view url, std::string_view date, std::string_view head, bool revisit,
                       std::string_view digest)
    : start_(surt_key(url) + ' ') {
  std::copy_if(date.begin(), date.end(), std::back_inserter(start_), ascii::is_digit);
  const std::string type = revisit ? "warc/revisit" : media_type_of(field_of(head, "Content-Type"));
  const bool usable_type = !type.empty() && type.find_first_of("\"\\") == std::string::npos;
  // A revisit without a head is replayed with that of its original.
  const int status = head.empty() ? 200 : status_of(head);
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

std::vector<IndexLine> read_index(const fs::path& path) {
  std::vector<IndexLine> lines;
  if (!fs::exists(path)) return lines;
  std::ifstream file(path, std::ios::binary);
  for (std::string line; std::getline(file, line);) {
    const auto offset = number_after(line, R"("offset": ")");
    const auto length = number_after(line, R"("length": ")");
    if (offset && length && line.ends_with("\"}") && line.find('\0') == std::string::npos)
      lines.push_back({line, *offset, *length});
  }
  if (!file.eof()) throw std::runtime_error("cannot read " + path.string());
  std::ranges::stable_sort(lines, {}, &IndexLine::offset);
  return lines;
}

void write_index(const fs::path& folder, std::uint32_t file, std::vector<IndexLine> lines) {
  std::ranges::sort(lines, {}, &IndexLine::text);
  std::string text;
  for (IndexLine& line : lines) text.append(std::exchange(line.text, {})) += '\n';
  replace_file(index_path(folder, file), text);
}

}  // namespace seine
