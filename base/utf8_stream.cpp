#include "base/utf8_stream.hpp"

#include <unicode/ucnv.h>

#include <cstdint>

namespace seine {

void Utf8Stream::Close::operator()(UConverter* converter) const { ucnv_close(converter); }

void Utf8Stream::start(std::string_view& piece) {
  started_ = true;
  UErrorCode status = U_ZERO_ERROR;
  const std::string_view head = piece.substr(0, 4);
  std::int32_t length = 0;
  const char* marked =
      ucnv_detectUnicodeSignature(head.data(), static_cast<std::int32_t>(head.size()), &length, &status);
  if (marked != nullptr) label_ = marked;
  piece.remove_prefix(static_cast<std::size_t>(length));
  if (label_.empty() || ucnv_compareNames(label_.c_str(), "UTF-8") == 0) return;
  from_.reset(ucnv_open(label_.c_str(), &status));
  to_.reset(ucnv_open("UTF-8", &status));
}

void Utf8Stream::append(std::string_view piece, std::string& out) {
  if (piece.empty()) return;
  if (!started_) start(piece);
  if (!to_) {
    out += piece;
    return;
  }
  std::array<char, 16 << 10> converted;
  const char* next = piece.data();
  UErrorCode status = U_BUFFER_OVERFLOW_ERROR;
  while (status == U_BUFFER_OVERFLOW_ERROR) {
    status = U_ZERO_ERROR;
    char* end = converted.data();
    ucnv_convertEx(to_.get(), from_.get(), &end, converted.data() + converted.size(), &next,
                   piece.data() + piece.size(), pivot_.data(), &pivot_read_, &pivot_write_,
                   pivot_.data() + pivot_.size(), /*reset=*/false, /*flush=*/false, &status);
    out.append(converted.data(), end);
  }
}

}  // namespace seine
