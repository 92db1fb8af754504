#include "app/export/wacz_index.hpp"

#include <spdlog/fmt/fmt.h>

#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "app/export/sha256.hpp"
#include "base/append_file.hpp"
#include "base/open_files.hpp"
#include "crawler/warc/cdxj.hpp"
#include "crawler/warc/gzip_member.hpp"
#include "crawler/warc/warc_record.hpp"

namespace seine {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t lines_in_a_block = 1024;

// The journal is read first, since sealing writes the index before it removes the journal.
std::unique_ptr<std::istream> sorted_lines_of(const fs::path& archive, std::uint32_t file,
                                              IndexedWarc& warc) {
  std::vector<IndexLine> lines = read_index(journal_path(archive, file));
  const std::uint64_t size = fs::file_size(warc.path);
  if (auto index = std::make_unique<std::ifstream>(index_path(archive, file), std::ios::binary); *index) {
    warc.length = fs::file_size(warc.path);
    return index;
  }
  if (lines.empty() && !fs::exists(journal_path(archive, file)))
    throw std::runtime_error("cannot read the index of " + warc.path.string() + ". Run `seine repair`.");
  std::erase_if(lines, [&](const IndexLine& line) { return line.offset + line.length > size; });
  warc.length = lines.empty() ? 0 : lines.back().offset + lines.back().length;
  std::ranges::sort(lines, {}, &IndexLine::text);
  auto text = std::make_unique<std::stringstream>();
  for (const IndexLine& line : lines) *text << line.text << '\n';
  return text;
}

}  // namespace

std::vector<IndexedWarc> write_wacz_index(const CrawlFolder& crawl, const fs::path& folder) {
  std::set<std::uint32_t> numbers;
  for (const fs::directory_entry& entry : fs::directory_iterator(crawl.archive())) {
    if (const auto number = warc_number(entry.path().filename().string())) numbers.insert(*number);
  }
  if (numbers.size() > open_file_limit() / 2)
    throw std::runtime_error(
        "the archive has more files than can be open at once. Raise the limit with ulimit -n.");

  std::vector<IndexedWarc> warcs;
  std::multimap<std::string, std::unique_ptr<std::istream>> next_lines;
  const auto advance = [&](std::unique_ptr<std::istream> lines) {
    if (std::string line; std::getline(*lines, line)) next_lines.emplace(std::move(line), std::move(lines));
  };
  for (const std::uint32_t number : numbers) {
    IndexedWarc warc{crawl.archive() / warc_name(number)};
    advance(sorted_lines_of(crawl.archive(), number, warc));
    if (warc.length > 0) warcs.push_back(std::move(warc));
  }

  AppendFile blocks(folder / "index.cdx.gz", 0);
  AppendFile places(folder / "index.idx", 0);
  places.append("!meta 0 {\"format\": \"cdxj-gzip-1.0\", \"filename\": \"index.cdx.gz\"}\n");
  while (!next_lines.empty()) {
    std::string block;
    for (std::size_t lines = 0; lines < lines_in_a_block && !next_lines.empty(); ++lines) {
      auto first = next_lines.extract(next_lines.begin());
      block.append(first.key()) += '\n';
      advance(std::move(first.mapped()));
    }
    std::string member;
    append_gzip_member(member, block, {}, {});
    places.append(fmt::format("{} {{\"offset\": {}, \"length\": {}, \"digest\": \"{}\"}}\n",
                              block.substr(0, block.find(" {")), blocks.length(), member.size(),
                              Sha256().add(member).finish()));
    blocks.append(member);
  }
  return warcs;
}

}  // namespace seine
