#include "crawler/warc/warc_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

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

[[noreturn]] void cannot_sync(const std::filesystem::path& path) {
  const int error = errno;
  throw std::system_error(error, std::generic_category(), "cannot sync " + path.string());
}

}  // namespace

SyncHandle::SyncHandle(std::filesystem::path path)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), O_WRONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) cannot_sync(path_);
}

SyncHandle::~SyncHandle() { ::close(descriptor_); }

void SyncHandle::sync() const {
  if (::fdatasync(descriptor_) != 0) cannot_sync(path_);
}

WarcFile::WarcFile(std::filesystem::path folder, std::uint32_t number, std::string_view crawl,
                   const ArchiveOptions& options, std::chrono::system_clock::time_point time)
    : folder_(std::move(folder)),
      number_(number),
      journal_(std::make_unique<AppendFile>(journal_path(folder_, number), 0)),
      warc_(std::make_unique<AppendFile>(folder_ / warc_name(number), 0)),
      journal_sync_(journal_path(folder_, number)),
      warc_sync_(folder_ / warc_name(number)) {
  const std::string info =
      info_line("software", options.software) + info_line("format", "WARC File Format 1.1") +
      info_line("conformsTo",
                "https://iipc.github.io/warc-specifications/specifications/warc-format/warc-1.1/") +
      info_line(crawl_field, crawl) + info_line("http-header-user-agent", options.user_agent);
  std::string member;
  RecordBuilder("warcinfo", new_record_id(), warc_date(time))
      .field("WARC-Filename", warc_name(number))
      .append_to(member, "application/warc-fields", info);
  warc_->append(member);
  length_ = member.size();
}

ArchiveLocation WarcFile::append(const ExchangeRecords& records) {
  undo_failed_append();
  const ArchiveLocation location{number_, length_ + records.response_start};
  torn_ = true;
  journal_->append(records.entry.line(location, records.members.size() - records.response_start));
  warc_->append(records.members);
  torn_ = false;
  length_ = warc_->length();
  journal_length_ = journal_->length();
  return location;
}

void WarcFile::undo_failed_append() {
  if (!torn_) return;
  warc_ = std::make_unique<AppendFile>(folder_ / warc_name(number_), length_);
  journal_ = std::make_unique<AppendFile>(journal_path(folder_, number_), journal_length_);
  length_ = warc_->length();
  torn_ = false;
}

void WarcFile::check_present() const {
  for (const auto& path : {folder_ / warc_name(number_), journal_path(folder_, number_)}) {
    if (!std::filesystem::exists(path)) throw ArchiveDeleted(path);
  }
}

void WarcFile::sync() const {
  journal_sync_.sync();
  warc_sync_.sync();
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
