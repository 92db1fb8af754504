#include "storage/line_reader.hpp"

#include <unicode/ucnv.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

namespace seine {

// The file's text, a piece at a time.
class LineReader::Text {
 public:
  explicit Text(const std::filesystem::path& path) : file_(gzopen(path.c_str(), "rbe"), gzclose) {
    if (!file_) throw std::system_error(errno, std::generic_category(), "cannot read " + path.string());
    read();
    UErrorCode status = U_ZERO_ERROR;
    const char* encoding =
        ucnv_detectUnicodeSignature(raw_.data(), static_cast<int>(raw_.size()), nullptr, &status);
    if (encoding == nullptr || encoding == std::string_view("UTF-8")) return;
    from_.adoptInstead(ucnv_open(encoding, &status));
    to_.adoptInstead(ucnv_open("UTF-8", &status));
    if (U_FAILURE(status))
      throw std::runtime_error("cannot read " + path.string() + ": it is in " + encoding);
  }

  // Empty at the end.
  std::string_view next() {
    if (raw_.empty()) read();
    if (from_.isNull()) return std::exchange(raw_, {});

    char* out = decoded_.data();
    const char* in = raw_.data();
    UErrorCode status = U_ZERO_ERROR;  // bad input becomes U+FFFD, and what does not fit comes next time
    ucnv_convertEx(to_.getAlias(), from_.getAlias(), &out, out + decoded_.size(), &in, in + raw_.size(),
                   pivot_.data(), &pivot_read_, &pivot_write_, pivot_.data() + pivot_.size(), 0,
                   static_cast<UBool>(gzeof(file_.get())), &status);
    const bool only_part_of_a_character = out == decoded_.data() && in != raw_.data();
    raw_.remove_prefix(in - raw_.data());
    return only_part_of_a_character ? next() : std::string_view(decoded_.data(), out);
  }

 private:
  void read() {
    const int size = gzread(file_.get(), buffer_.data(), static_cast<unsigned>(buffer_.size()));
    int error = Z_OK;
    const char* path_and_cause = gzerror(file_.get(), &error);
    if (error != Z_OK) throw std::runtime_error(std::string("cannot read ") + path_and_cause);
    raw_ = {buffer_.data(), static_cast<std::size_t>(size)};
  }

  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::array<char, 1 << 16> buffer_{};
  std::string_view raw_;

  icu::LocalUConverterPointer from_;  // null for UTF-8
  icu::LocalUConverterPointer to_;
  std::array<UChar, 1024> pivot_{};
  UChar* pivot_read_ = pivot_.data();
  UChar* pivot_write_ = pivot_.data();
  std::array<char, 1 << 16> decoded_{};
};

LineReader::LineReader(const std::filesystem::path& path) : text_(std::make_unique<Text>(path)) {}
LineReader::~LineReader() = default;

bool LineReader::refill() {
  if (unread_.empty()) unread_ = text_->next();
  return !unread_.empty();
}

std::optional<LineReader::Line> LineReader::next() {
  if (after_return_ && refill() && unread_.front() == '\n') unread_.remove_prefix(1);
  after_return_ = false;
  if (!refill()) return std::nullopt;

  line_.clear();
  std::uint64_t length = 0;
  for (bool ended = false; !ended && refill();) {
    const auto* const end =
        std::find_if(unread_.begin(), unread_.end(), [](char c) { return c == '\n' || c == '\r'; });
    const std::size_t size = end - unread_.begin();
    line_.append(unread_.data(), std::min(size, max_line_bytes - line_.size()));
    length += size;
    ended = end != unread_.end();
    after_return_ = ended && *end == '\r';
    unread_.remove_prefix(ended ? size + 1 : size);
  }

  // Files that were joined have a mark at the start of each.
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::string_view text = line_;
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  return Line{text, ++number_, length > max_line_bytes};
}

}  // namespace seine
