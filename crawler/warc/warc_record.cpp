#include "crawler/warc/warc_record.hpp"

#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <boost/uuid/random_generator.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <fstream>
#include <memory>
#include <stdexcept>
#include <system_error>

#include "base/parse_number.hpp"
#include "base/time.hpp"
#include "crawler/parse/coding/inflater.hpp"
#include "crawler/parse/http_head.hpp"
#include "crawler/warc/gzip_member.hpp"

namespace seine {
namespace {

constexpr std::string_view name_start = "seine-";
constexpr std::string_view record_end = "\r\n\r\n";
// Extension fields that other archiving tools also know.
constexpr std::string_view original_file_field = "WARC-Refers-To-Filename";
constexpr std::string_view original_offset_field = "WARC-Refers-To-File-Offset";
constexpr std::array<std::string_view, 5> truncation_names = {"", "length", "time", "disconnect",
                                                              "unspecified"};

enum class Extent { heads, all };

bool has_both_heads(std::string_view text) {
  const std::string_view block = text.substr(head_length(text));
  return head_length(block) < block.size();
}

// Nothing if no record begins there. The gzip checksum vouches only for a record that is read to its end.
std::optional<WarcRecord> read_member(std::ifstream& file, std::uint64_t offset, Extent extent,
                                      std::size_t least_bytes = 0) {
  constexpr std::size_t longest_heads = 512 << 10;
  const std::size_t step = extent == Extent::heads ? 2 << 10 : 16 << 10;
  file.clear();
  file.seekg(static_cast<std::streamoff>(offset));
  Inflater inflater(Inflater::Format::gzip_member);
  std::string piece(step, '\0');
  std::string_view input;
  std::string text;
  std::uint64_t bytes_read = 0;
  for (auto stop = Inflater::Stop::out_of_input; stop != Inflater::Stop::ended;) {
    if (stop == Inflater::Stop::out_of_input) {
      file.read(piece.data(), static_cast<std::streamsize>(step));
      input = {piece.data(), static_cast<std::size_t>(file.gcount())};
      if (file.bad()) throw std::runtime_error("cannot read the archive");
      if (input.empty()) return {};
      bytes_read += input.size();
    }
    stop = inflater.inflate(input, step, text);
    if (stop == Inflater::Stop::damaged) return {};
    if (extent == Extent::heads && text.size() >= least_bytes &&
        (has_both_heads(text) || text.size() > longest_heads))
      break;
  }
  if (!text.starts_with("WARC/1.")) return {};
  WarcRecord record{text.substr(0, head_length(text)), {}};
  if (extent == Extent::heads) {
    const std::string_view block = std::string_view(text).substr(record.header.size());
    if (block != record_end) record.block = block.substr(0, head_length(block));
    record.body_start = block.substr(record.block.size());
    return record;
  }
  record.stored_length = bytes_read - input.size();
  if (text.size() < record.header.size() + record_end.size()) return {};
  text.resize(text.size() - record_end.size());
  record.block = std::move(text.erase(0, record.header.size()));
  return record;
}

}  // namespace

std::string warc_name(std::uint32_t file) {
  std::array<char, 16> number{};
  std::snprintf(number.data(), number.size(), "%05u", file);
  return std::string(name_start) + number.data() + ".warc.gz";
}

std::optional<std::uint32_t> warc_number(std::string_view name) {
  std::uint32_t file = 0;
  if (name.starts_with(name_start))
    std::from_chars(name.data() + name_start.size(), name.data() + name.size(), file);
  return name == warc_name(file) ? std::optional(file) : std::nullopt;
}

std::string new_record_id() {
  // Its whole state is seeded by the system, once. The plain generator makes a system call for each id.
  thread_local boost::uuids::random_generator_mt19937 generator;
  return "<urn:uuid:" + to_string(generator()) + '>';
}

std::string warc_date(std::chrono::system_clock::time_point time) {
  const std::string exact = rfc_3339(std::chrono::floor<Duration>(time));
  return exact.substr(0, exact.find('.')) + 'Z';
}

std::string warc_digest(std::string_view bytes, std::string_view more) {
  // Given EVP_sha1(), OpenSSL looks the algorithm up under a lock for each digest.
  static EVP_MD* const sha1 = EVP_MD_fetch(nullptr, "SHA1", nullptr);
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::array<unsigned char, 20> digest{};
  if (!context || EVP_DigestInit_ex(context.get(), sha1, nullptr) != 1 ||
      EVP_DigestUpdate(context.get(), bytes.data(), bytes.size()) != 1 ||
      EVP_DigestUpdate(context.get(), more.data(), more.size()) != 1 ||
      EVP_DigestFinal_ex(context.get(), digest.data(), nullptr) != 1) {
    throw std::runtime_error("OpenSSL cannot compute SHA-1, which the archive needs");
  }
  constexpr std::string_view base32 = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";  // RFC 4648 section 6
  std::string text = "sha1:";
  unsigned bits = 0;
  unsigned count = 0;
  for (const unsigned char byte : digest) {
    bits = bits << 8U | byte;
    for (count += 8; count >= 5; count -= 5) text += base32[bits >> (count - 5) & 31U];
  }
  return text;
}

std::string_view name_of(Truncation truncation) {
  return truncation_names.at(static_cast<std::size_t>(truncation));
}

Truncation truncation_named(std::string_view name) {
  const auto known = std::find(truncation_names.begin(), truncation_names.end(), name);
  return known == truncation_names.end() ? Truncation::unspecified
                                         : static_cast<Truncation>(known - truncation_names.begin());
}

RecordBuilder::RecordBuilder(std::string_view type, std::string_view id, std::string_view date) {
  constexpr std::size_t usual_bytes = 1500;  // with the HTTP head
  text_.reserve(usual_bytes);
  text_ = "WARC/1.1\r\n";
  field("WARC-Type", type).field("WARC-Record-ID", id).field("WARC-Date", date);
}

RecordBuilder& RecordBuilder::field(std::string_view name, std::string_view value) {
  if (!value.empty()) text_.append(name).append(": ").append(value).append("\r\n");
  return *this;
}

RecordBuilder& RecordBuilder::original(ArchiveLocation location) {
  return field(original_file_field, warc_name(location.file))
      .field(original_offset_field, std::to_string(location.offset));
}

void RecordBuilder::append_to(std::string& out, std::string_view content_type, std::string_view head,
                              std::string_view body) {
  field("WARC-Block-Digest", warc_digest(head, body));
  field("Content-Type", content_type).field("Content-Length", std::to_string(head.size() + body.size()));
  text_.append("\r\n").append(head);
  append_gzip_member(out, std::move(text_), body, record_end);
}

std::string WarcRecord::field(std::string_view name) const { return field_of(header, name); }

std::optional<ArchiveLocation> WarcRecord::original() const {
  const std::optional<std::uint32_t> file = warc_number(field(original_file_field));
  if (!file) return {};
  return ArchiveLocation{*file, parse_number<std::uint64_t>(field(original_offset_field)).value_or(0)};
}

WarcRecord read_record(const std::filesystem::path& folder, ArchiveLocation location) {
  const std::filesystem::path path = folder / warc_name(location.file);
  std::optional<WarcRecord> record = WarcReader(path).record_at(location.offset);
  if (!record) {
    throw DamagedRecord(path.string() + " has no whole record at offset " + std::to_string(location.offset));
  }
  return std::move(*record);
}

std::optional<WarcRecord> peek_record(const std::filesystem::path& folder, ArchiveLocation location,
                                      std::size_t least_bytes) {
  std::ifstream file(folder / warc_name(location.file), std::ios::binary);
  return read_member(file, location.offset, Extent::heads, least_bytes);
}

WarcReader::WarcReader(const std::filesystem::path& path) : file_(path, std::ios::binary) {
  if (file_) return;
  const int error = errno;
  throw std::system_error(error, std::generic_category(), "cannot open " + path.string());
}

std::optional<WarcRecord> WarcReader::record_at(std::uint64_t offset) {
  return read_member(file_, offset, Extent::all);
}

std::optional<std::uint64_t> WarcReader::find_record(std::uint64_t from) {
  constexpr std::string_view gzip_start = "\x1F\x8B\x08";  // RFC 1952 section 2.3.1
  std::string piece(1 << 20, '\0');
  for (;; from += piece.size() - gzip_start.size() + 1) {
    file_.clear();
    file_.seekg(static_cast<std::streamoff>(from))
        .read(piece.data(), static_cast<std::streamsize>(piece.size()));
    const std::string_view bytes(piece.data(), static_cast<std::size_t>(file_.gcount()));
    for (auto at = bytes.find(gzip_start); at != std::string_view::npos;
         at = bytes.find(gzip_start, at + 1)) {
      if (record_at(from + at)) return from + at;
    }
    if (bytes.size() < piece.size()) return {};
  }
}

}  // namespace seine
