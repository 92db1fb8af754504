#include "base/text_file.hpp"

#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace seine {

// zlib reads a file that is not gzip as it is.
TextFile::TextFile(const std::string& path, std::string role)
    : role_(std::move(role)),
      name_(path == "-" ? "standard input" : path),
      piece_(lookahead, '\0'),
      file_(path == "-" ? gzdopen(::dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rbe"), gzclose) {
  if (!file_) {
    const std::string why = std::strerror(errno);
    throw UnreadableText("cannot open " + role_ + " " + name_ + ": " + why);
  }
  refill();
}

TextFile::TextFile(Pasted pasted, std::string name)
    : name_(std::move(name)), file_(nullptr, gzclose), text_(pasted.text), ended_(true) {
  unify_line_ends(0);
}

void TextFile::refill() {
  text_.erase(0, taken_);
  taken_ = 0;
  while (text_.size() < 2 * lookahead && !ended_) {
    const std::size_t old_size = text_.size();
    to_utf8_.append(read_piece(), text_);
    unify_line_ends(old_size);
  }
}

std::string_view TextFile::read_piece() {
  const int size = gzread(file_.get(), piece_.data(), lookahead);
  const int system_error = errno;
  int error = Z_OK;
  gzerror(file_.get(), &error);
  if (size < 0 || error != Z_OK) {
    throw UnreadableText(
        "cannot read " + role_ + " " + name_ + ": " +
        (error == Z_ERRNO ? std::strerror(system_error) : "its gzip data is cut short or damaged"));
  }
  ended_ = static_cast<std::size_t>(size) < lookahead;
  return {piece_.data(), static_cast<std::size_t>(size)};
}

void TextFile::unify_line_ends(std::size_t from) {
  if (!after_return_ && text_.find('\r', from) == std::string::npos) return;
  char* out = text_.data() + from;
  for (const char c : std::string_view(text_).substr(from)) {
    if (c != '\n' || !after_return_) *out++ = c == '\r' ? '\n' : c;
    after_return_ = c == '\r';
  }
  text_.resize(static_cast<std::size_t>(out - text_.data()));
}

std::optional<std::string_view> TextFile::take_line() {
  const std::string_view text = window();
  if (text.empty()) return {};
  ++line_number_;
  const std::string_view line = text.substr(0, text.find('\n'));
  if (line.size() >= lookahead) {
    throw UnreadableText(name_ + ", line " + std::to_string(line_number_) + " is longer than 256 KiB");
  }
  take(std::min(line.size() + 1, text.size()));
  return line;
}

void TextFile::skip_line() {
  for (std::size_t end = std::string_view::npos; end == std::string_view::npos && !window().empty();) {
    const std::string_view text = window();
    end = text.find('\n');
    take(end == std::string_view::npos ? text.size() : end + 1);
  }
}

bool TextFile::looks_binary() {
  const std::string_view start = window().substr(0, 4096);
  const auto is_control = [](unsigned char c) { return c < ' ' && c != '\t' && c != '\n' && c != '\f'; };
  return static_cast<std::size_t>(std::count_if(start.begin(), start.end(), is_control)) >
         2 + start.size() / 20;
}

}  // namespace seine
