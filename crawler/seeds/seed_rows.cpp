#include "crawler/seeds/seed_rows.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <fstream>

#include "base/ascii.hpp"
#include "base/parse_number.hpp"
#include "base/quantities.hpp"
#include "frontier/model/fingerprint.hpp"

namespace seine {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view signature = "seine seeds 1";
constexpr std::streamoff last_line_bytes = 21;

fs::path folder_of(const CrawlFolder& crawl) { return crawl.state() / "seeds"; }

std::string hex(Key key) { return fmt::format("{:016x}{:016x}", key.high, key.low); }

std::string file_name(Key identity) { return hex(identity) + ".tsv"; }

std::string start_of_file(Key digest) { return fmt::format("{}\t{}\t", signature, hex(digest)); }

}  // namespace

SeedRowWriter::SeedRowWriter(const CrawlFolder& crawl, SeedListName name)
    : folder_(folder_of(crawl)), name_(std::move(name)), draft_(create_folders(folder_) / "draft") {
  draft_.append(start_of_file(name_.digest) + printable(name_.shown) + '\n');
}

void SeedRowWriter::add(std::span<const SeedRow> rows) {
  constexpr std::size_t usual_row_bytes = 100;
  std::string text;
  text.reserve(rows.size() * usual_row_bytes);
  for (const SeedRow& row : rows) {
    const fmt::format_int line(row.line);
    text.append(line.data(), line.size()) += '\t';
    (text += row.url) += '\t';
    if (!row.written.empty()) text += printable(row.written);
    text += '\t';
    if (!row.refusal.empty()) text += row.refusal;
    text += '\n';
    refused_ += row.refusal.empty() ? 0 : 1;
  }
  if (name_.identity.empty()) rows_digest_ = Fingerprinter(rows_digest_.low)(text);
  draft_.append(text);
}

void SeedRowWriter::finish() {
  draft_.append(fmt::format("{:020}\n", refused_));
  const Key identity = name_.identity.empty() ? rows_digest_ : Fingerprinter(0)(name_.identity);
  draft_.rename_to(folder_ / file_name(identity));
}

std::vector<StoredSeedList> StoredSeedList::all_in(const CrawlFolder& crawl) {
  std::vector<StoredSeedList> lists;
  if (!fs::exists(folder_of(crawl))) return lists;
  for (const fs::directory_entry& file : fs::directory_iterator(folder_of(crawl))) {
    if (file.path().extension() == ".tsv") lists.push_back(StoredSeedList(file.path()));
  }
  std::ranges::sort(lists, {}, [](const StoredSeedList& list) { return std::tie(list.name_, list.path_); });
  return lists;
}

bool StoredSeedList::is_outdated(const CrawlFolder& crawl, const SeedListName& name) {
  std::ifstream file(folder_of(crawl) / file_name(Fingerprinter(0)(name.identity)));
  std::string first;
  return std::getline(file, first) && !first.starts_with(start_of_file(name.digest));
}

StoredSeedList::StoredSeedList(fs::path path) : path_(std::move(path)) {
  std::ifstream file(path_);
  std::string first;
  std::string last;
  std::getline(file, first);
  std::getline(file.seekg(-last_line_bytes, std::ios::end), last);
  std::string_view rest = first;
  const auto refused = parse_number<std::uint64_t>(last);
  if (ascii::take_until(rest, '\t') != signature || !refused) throw_damaged();
  refused_ = *refused;
  ascii::take_until(rest, '\t');
  name_ = printable(rest);
}

void StoredSeedList::read(const std::function<bool(const SeedRow&)>& visit) const {
  std::ifstream file(path_);
  std::string text;
  std::getline(file, text);
  for (SeedRow row; std::getline(file, text);) {
    if (file.peek() == std::ifstream::traits_type::eof()) return;  // the count of those refused
    std::string_view rest = text;
    const auto line = parse_number<std::uint64_t>(ascii::take_until(rest, '\t'));
    if (!line) break;
    row.line = *line;
    row.url = ascii::take_until(rest, '\t');
    row.written = ascii::take_until(rest, '\t');
    row.refusal = rest;
    if (!visit(row)) return;
  }
  throw_damaged();
}

void StoredSeedList::throw_damaged() const {
  throw std::runtime_error(
      printable(path_.string()) +
      " is damaged or from a newer release. It is only a copy of a seed list, and can be deleted");
}

}  // namespace seine
