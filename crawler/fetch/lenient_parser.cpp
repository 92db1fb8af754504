#include "crawler/fetch/lenient_parser.hpp"

#include <algorithm>
#include <charconv>

#include "base/ascii.hpp"
#include "crawler/parse/http_head.hpp"

namespace seine {

bool needs_lenient_parser(std::string_view start) {
  std::string_view rest = start.substr(0, start.rfind('\n') + 1);
  const std::string_view status_line = ascii::take_until(rest, '\n');
  if (!status_line.starts_with("HTTP/1.")) return false;
  if (!status_line.starts_with("HTTP/1.1") && !status_line.starts_with("HTTP/1.0")) return true;
  for (bool first = true; !rest.empty(); first = false) {
    const std::string_view line = ascii::take_until(rest, '\n');
    if (line.empty() || line == "\r") break;
    // A folded line continues a field, so it cannot come first.
    if (ascii::is_space(line.front()) ? first : line.find(':') == ascii::npos) return true;
  }
  return false;
}

LenientParser::Result LenientParser::feed(std::string_view bytes) {
  while (!bytes.empty()) {
    if (state_ == State::until_close) return body_sink_(bytes) ? Result::more : Result::stopped;
    if (state_ == State::sized || state_ == State::chunk) {
      const std::string_view piece = bytes.substr(0, left_);
      bytes.remove_prefix(piece.size());
      left_ -= piece.size();
      if (!body_sink_(piece)) return Result::stopped;
      if (left_ == 0 && state_ == State::sized) return Result::done;
      if (left_ == 0) state_ = State::chunk_end;
      continue;
    }
    const std::string_view piece = bytes.substr(0, std::min(bytes.find('\n'), bytes.size() - 1) + 1);
    bytes.remove_prefix(piece.size());
    line_ += piece;
    if (head_.size() + line_.size() > longest_head_) return Result::malformed;
    if (state_ == State::head && head_.empty()) {
      constexpr std::string_view start = "HTTP/";
      if (!ascii::starts_with(start, std::string_view(line_).substr(0, start.size())))
        return Result::malformed;
    }
    if (!line_.ends_with('\n')) break;
    const Result result = state_ == State::head ? take_head_line() : take_chunk_line();
    line_.clear();
    if (result != Result::more) return result;
  }
  return Result::more;
}

LenientParser::Result LenientParser::take_head_line() {
  head_ += line_;
  const int status = status_of(head_);
  if (status < 100 || status > 999 || status == 101 || line_.find('\0') != ascii::npos)
    return Result::malformed;
  if (line_ != "\r\n" && line_ != "\n") return head_sink_(line_) ? Result::more : Result::stopped;

  const Framing framing = framing_of(status, last_head(head_));
  head_.clear();
  if (framing.conflicting) return Result::malformed;
  if (!head_sink_(line_)) return Result::stopped;
  if (status < 200) return Result::more;
  left_ = framing.length.value_or(0);
  state_ = framing.chunked ? State::chunk_size : framing.length ? State::sized : State::until_close;
  return state_ == State::sized && left_ == 0 ? Result::done : Result::more;
}

// RFC 9112, section 7.1. Trailers are not waited for, since the connection is not used again.
LenientParser::Result LenientParser::take_chunk_line() {
  const std::string_view line = ascii::trim(line_);
  if (state_ == State::chunk_end) {
    state_ = State::chunk_size;
    return line.empty() ? Result::more : Result::malformed;
  }
  if (std::from_chars(line.begin(), line.end(), left_, 16).ec != std::errc()) return Result::malformed;
  state_ = State::chunk;
  return left_ == 0 ? Result::done : Result::more;
}

}  // namespace seine
