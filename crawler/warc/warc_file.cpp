#include "crawler/warc/warc_file.hpp"

#include <algorithm>

#include "crawler/parse/http_head.hpp"

namespace seine {
namespace {

constexpr std::string_view crawl_field = "isPartOf";

std::string info_line(std::string_view name, std::string_view value) {
  if (value.empty()) return {};
  std::string line = std::string(name).append(": ").append(value);
  std::replace_if(
      line.begin(), line.end(), [](char c) { return c == '\r' || c == '\n'; }, ' ');
  return line + "\r\n";
}

}  // namespace

WarcFile::WarcFile(std::filesystem::path folder, std::uint32_t number, std::string_view crawl,
                   const ArchiveOptions& options, std::chrono::system_clock::time_point time)
    : folder_(std::move(folder)),
      number_(number),
      journal_(journal_path(folder_, number), 0),
      warc_(folder_ / warc_name(number), 0) {
  const std::string info =
      info_line("software", options.software) + info_line("format", "WARC File Format 1.1") +
      info_line("conformsTo",
                "https://iipc.github.io/warc-specifications/specifications/warc-format/warc-1.1/") +
      info_line(crawl_field, crawl) + info_line("http-header-user-agent", options.user_agent);
  std::string member;
  RecordBuilder("warcinfo", new_record_id(), warc_date(time))
      .field("WARC-Filename", warc_name(number))
      .append_to(member, "application/warc-fields", info);
  warc_.append(member);
  length_ = member.size();
}

ArchiveLocation WarcFile::append(const ExchangeRecords& records) {
  undo_failed_append();
  const ArchiveLocation location{number_, length_ + records.response_start};
  torn_ = true;
  journal_.append(records.entry.line(location, records.members.size() - records.response_start));
  warc_.append(records.members);
  torn_ = false;
  length_ = warc_.length();
  journal_length_ = journal_.length();
  return location;
}

void WarcFile::undo_failed_append() {
  if (!torn_) return;
  warc_.truncate(length_);
  journal_.truncate(journal_length_);
  length_ = warc_.length();
  torn_ = false;
}

void WarcFile::check_present() const {
  for (const auto& path : {folder_ / warc_name(number_), journal_path(folder_, number_)}) {
    if (!std::filesystem::exists(path)) throw ArchiveDeleted(path);
  }
}

void WarcFile::sync() const {
  journal_.file().sync();
  warc_.file().sync();
}

void WarcFile::seal() {
  check_present();
  undo_failed_append();
  sync();
  write_index(folder_, number_, read_index(journal_path(folder_, number_)));
  std::filesystem::remove(journal_path(folder_, number_));
}

std::string WarcFile::crawl_of(const std::filesystem::path& folder, std::uint32_t number) {
  const std::optional<WarcRecord> first = peek_record(folder, {number, 0});
  if (!first || first->field("WARC-Type") != "warcinfo") return {};
  try {
    return field_of(read_record(folder, {number, 0}).block, crawl_field);
  } catch (const DamagedRecord&) {
    return {};
  }
}

}  // namespace seine
