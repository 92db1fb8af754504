#include "app/dedup/lines.hpp"

#include <spdlog/fmt/fmt.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <system_error>

#include "app/dedup/stream_signals.hpp"
#include "base/quantities.hpp"
#include "frontier/url/line_key.hpp"

namespace seine {
namespace {

constexpr std::size_t read_bytes = std::size_t{256} << 10;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// Taken as lines, these would come out as garbage.
struct OtherForm {
  std::string_view start;
  std::string_view form;
  std::string_view command;
};
constexpr std::array<OtherForm, 7> other_forms{{
    {"\xFF\xFE", "UTF-16 text", "iconv -f UTF-16 -t UTF-8"},
    {"\xFE\xFF", "UTF-16 text", "iconv -f UTF-16 -t UTF-8"},
    {"\x1F\x8B", "compressed twice", "zcat"},
    {"\x28\xB5\x2F\xFD", "compressed with zstd", "zstdcat"},
    {"\xFD\x37\x7A\x58\x5A", "compressed with xz", "xzcat"},
    {"BZh91AY&SY", "compressed with bzip2", "bzcat"},
    {"PK\x03\x04", "a zip archive", "funzip"},
}};

}  // namespace

void LineBatch::clear() { lines_.clear(); }

void LineBatch::add(std::string_view line) { lines_.push_back(line); }

std::span<const std::string_view> LineBatch::keys() {
  keys_ = lines_;
  for (std::string_view& key : keys_) {
    if (key.ends_with('\r')) key.remove_suffix(1);
  }
  if (raw_) return keys_;

  // The text moves as it grows, so views of it are taken last.
  std::array<std::size_t, max_lines + 1> ends{};
  canonical_.clear();
  for (std::size_t i = 0; i < keys_.size(); ++i) {
    append_line_key(keys_[i], canonical_);
    ends.at(i + 1) = canonical_.size();
  }
  for (std::size_t i = 0; i < keys_.size(); ++i) {
    if (ends[i + 1] > ends[i]) keys_[i] = std::string_view(canonical_).substr(ends[i], ends[i + 1] - ends[i]);
  }
  return keys_;
}

LineReader::LineReader(std::vector<std::string> paths) : paths_(std::move(paths)) {
  if (paths_.empty()) paths_.emplace_back("-");
  for (const std::string& path : paths_) {
    if (path == "-") continue;
    if (access(path.c_str(), R_OK) != 0) refuse_file(path, errno);
    if (std::filesystem::is_directory(path)) refuse_file(path, EISDIR);
  }
}

bool LineReader::next(LineBatch& batch) {
  batch.clear();
  while (batch.size() < LineBatch::max_lines) {
    const std::size_t end = unread_.find('\n');
    if (end == std::string_view::npos) {
      if (batch.size() > 0 || (file_has_ended_ && !open_next_file())) break;
      read_more();
      continue;
    }
    std::string_view line = unread_.substr(0, end);
    unread_.remove_prefix(end + 1);
    if (++line_number_ == 1) require_plain_text(line);
    // On any line, since files that each begin with one are often joined by cat.
    if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
    batch.add(line);
  }
  return batch.size() > 0;
}

bool LineReader::open_next_file() {
  if (opened_ == paths_.size()) return false;
  file_ = std::make_unique<InputFile>(paths_[opened_++]);
  file_has_ended_ = false;
  line_number_ = 0;
  return true;
}

// Reads until the start of a line that is left over has its end, or the file has.
void LineReader::read_more() {
  std::size_t size = unread_.size();
  if (size > 0) std::memmove(buffer_.data(), unread_.data(), size);
  unread_ = {};
  for (bool complete = false; !complete;) {
    if (size > max_line_bytes) {
      require_line_feeds({buffer_.data(), size});
      file_->refuse(
          fmt::format("has a line of more than {}: line {}", show_bytes(max_line_bytes), line_number_ + 1));
    }
    if (buffer_.size() < size + read_bytes) buffer_.resize(size + read_bytes);
    const std::size_t count = file_->read({&buffer_[size], std::min(read_bytes, max_line_bytes + 1 - size)});
    if (count == 0) {
      file_has_ended_ = true;
      require_line_feeds({buffer_.data(), size});
      if (std::string_view(buffer_.data(), size) == byte_order_mark) size = 0;
      if (size > 0) buffer_[size++] = '\n';
      break;
    }
    complete = std::memchr(&buffer_[size], '\n', count) != nullptr;
    size += count;
  }
  unread_ = {buffer_.data(), size};
}

void LineReader::require_plain_text(std::string_view first_line) const {
  for (const auto& [start, form, command] : other_forms) {
    if (first_line.starts_with(start))
      file_->refuse(fmt::format("is {}. Pipe it through: {}", form, command));
  }
}

// `unended` has no line feed. If it is all of the file so far, carriage returns within it are line ends.
void LineReader::require_line_feeds(std::string_view unended) const {
  if (line_number_ > 0 || unended.empty()) return;
  require_plain_text(unended);
  if (unended.find('\r') < unended.size() - 1) {
    file_->refuse("ends its lines with carriage returns alone. Pipe it through: tr '\\r' '\\n'");
  }
}

bool LineWriter::flush() {
  for (std::string_view left = buffer_; !left.empty();) {
    const ssize_t count = ::write(STDOUT_FILENO, left.data(), left.size());
    if (count < 0 && errno == EPIPE) return false;
    if (count < 0 && errno != EINTR) throw std::system_error(errno, std::generic_category(), "cannot write");
    if (count > 0) left.remove_prefix(static_cast<std::size_t>(count));
    if (!left.empty()) stop_if_interrupted();
  }
  buffer_.clear();
  return true;
}

}  // namespace seine
