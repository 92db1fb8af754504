#include "app/dedup/lines.hpp"

#include <spdlog/fmt/fmt.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "app/dedup/stream_signals.hpp"
#include "base/ascii.hpp"
#include "base/quantities.hpp"
#include "frontier/url/line_key.hpp"

namespace seine {
namespace {

constexpr std::size_t read_bytes = 1 << 20;
constexpr std::size_t max_line_bytes = 16 << 20;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// Taken as lines, these would come out as garbage.
constexpr std::array<std::string_view, 3> unsupported_formats[] = {
    {"\xFF\xFE", "UTF-16 text", "iconv -f UTF-16 -t UTF-8"},
    {"\xFE\xFF", "UTF-16 text", "iconv -f UTF-16 -t UTF-8"},
    {"\x1F\x8B", "compressed twice", "zcat"},
    {"\x28\xB5\x2F\xFD", "compressed with zstd", "zstdcat"},
    {"\xFD\x37\x7A\x58\x5A", "compressed with xz", "xzcat"},
    {"BZh91AY&SY", "compressed with bzip2", "bzcat"},
    {"PK\x03\x04", "a zip archive", "funzip"},
};

}  // namespace

void LineBatch::hash(KeyHashing hashing) {
  canonical_.resize(lines.size());
  hashes.resize(lines.size());
  for (std::size_t i = 0; i < lines.size(); ++i) {
    canonical_[i].clear();
    if (hashing.form != KeyForm::raw) append_line_key(key(i), canonical_[i]);
    hashes[i] = hash_key(key(i), hashing.seed);
  }
}

std::string_view LineBatch::key(std::size_t line) const {
  if (!canonical_[line].empty()) return canonical_[line];
  return lines[line].substr(0, lines[line].size() - (lines[line].ends_with('\r') ? 1 : 0));
}

LineReader::LineReader(std::vector<std::string> paths)
    : paths_(std::move(paths)), buffer_(std::make_unique_for_overwrite<char[]>(max_line_bytes + 1)) {
  if (paths_.empty()) paths_.emplace_back("-");
  for (const std::string& path : paths_) {
    if (path == "-") continue;
    if (access(path.c_str(), R_OK) != 0) refuse_file(path, errno);
    if (std::filesystem::is_directory(path)) refuse_file(path, EISDIR);
  }
}

bool LineReader::read(KeyHashing hashing, const std::function<void(const LineBatch&)>& visit) {
  std::string_view text = next_lines();
  if (text.empty()) return false;
  const auto split = [&](LineBatch& batch) {
    for (batch.lines.clear(); !text.empty() && batch.lines.size() < LineBatch::max_lines;) {
      // On any line, since files that each begin with one are often joined by cat.
      if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
      if (!text.empty()) batch.lines.push_back(ascii::take_until(text, '\n'));
    }
    line_number_ += batch.lines.size();
    return !batch.lines.empty();
  };
  const auto hash = [&](LineBatch& batch) { batch.hash(hashing); };
  // For the 64 KiB that a pipe holds, waking another thread costs more than it saves.
  constexpr std::size_t min_parallel_bytes = 128 << 10;
  text.size() < min_parallel_bytes ? pipeline_.run_serially(split, hash, visit)
                                   : pipeline_.run(split, hash, visit);
  return true;
}

// One or more whole lines of one file. Empty at the end of all input.
std::string_view LineReader::next_lines() {
  std::size_t size = std::ranges::copy(std::exchange(partial_line_, {}), buffer_.get()).out - buffer_.get();
  while (file_ || opened_ < paths_.size()) {
    if (!file_) {
      file_ = std::make_unique<InputFile>(paths_[opened_++]);
      line_number_ = 0;
    }
    const std::size_t count = file_->read({&buffer_[size], std::min(read_bytes, max_line_bytes + 1 - size)});
    const std::string_view text(buffer_.get(), size + count);
    const bool has_line = text.find('\n', size) != ascii::npos;
    size = text.size();
    if (!has_line && count > 0 && size <= max_line_bytes) continue;
    if (line_number_ == 0) require_plain_text(text);
    if (has_line) {
      partial_line_ = text.substr(text.rfind('\n') + 1);
      return text.substr(0, size - partial_line_.size());
    }
    if (count > 0) {
      file_->refuse(
          fmt::format("has a line of more than {}: line {}", show_bytes(max_line_bytes), line_number_ + 1));
    }
    file_.reset();
    if (size > 0) return text;
  }
  return {};
}

void LineReader::require_plain_text(std::string_view start) const {
  for (const auto& [magic, format, command] : unsupported_formats) {
    if (start.starts_with(magic)) file_->refuse(fmt::format("is {}. Pipe it through: {}", format, command));
  }
  if (start.find('\n') == ascii::npos && start.find('\r') < start.size() - 1)
    file_->refuse("ends its lines with carriage returns alone. Pipe it through: tr '\\r' '\\n'");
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
