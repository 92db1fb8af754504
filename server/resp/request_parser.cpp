#include "server/resp/request_parser.hpp"

#include "base/ascii.hpp"
#include "base/parse_number.hpp"

namespace seine::resp {
namespace {

constexpr std::size_t longest_header = 24;
constexpr std::size_t arguments_kept = 4096;

// Reads a header such as "$12\r\n" and moves `at` past it, if all of it is there.
std::optional<std::int64_t> take_header(std::string_view input, std::size_t& at, const char* error_text) {
  std::size_t end = at + 1;
  while (end < input.size() && input[end] != '\r') {
    if (++end - at > longest_header) throw ProtocolError(error_text);
  }
  if (end + 1 >= input.size()) return {};
  const auto number = integer_in(input.substr(at + 1, end - at - 1));
  if (!number || input[end + 1] != '\n') throw ProtocolError(error_text);
  at = end + 2;
  return number;
}

[[noreturn]] void refuse_size(const char* error_text, const RequestLimits& limits, std::size_t limit,
                              const char* unit) {
  throw ProtocolError(std::string(error_text) + ": " + limits.subject + " can have at most " +
                      std::to_string(limit) + ' ' + unit);
}

// Any web page can make a browser send a request here, with commands as the lines of its body. The browser
// begins with a request line or with the control bytes of a handshake, and both end the connection.
void refuse_other_protocols(std::string_view line) {
  if (std::ranges::any_of(line, [](char c) { return c >= 0 && c < ' ' && !ascii::is_space(c); }))
    throw ProtocolError("control bytes in inline request");
  ascii::take_until(line, ' ');
  const std::string_view target = ascii::take_until(line, ' ');
  if (target.starts_with('/') && line.starts_with("HTTP/"))
    throw ProtocolError("this port speaks the Redis protocol, not HTTP");
}

// `rest` stands behind a backslash in double quotes, and is not empty.
char take_escape(std::string_view& rest) {
  const char c = rest.front();
  rest.remove_prefix(1);
  if (c == 'x' && rest.size() >= 2 && ascii::hex_value(rest[0]) >= 0 && ascii::hex_value(rest[1]) >= 0) {
    const int byte = 16 * ascii::hex_value(rest[0]) + ascii::hex_value(rest[1]);
    rest.remove_prefix(2);
    return static_cast<char>(byte);
  }
  const std::size_t named = std::string_view("nrtba").find(c);
  return named == ascii::npos ? c : "\n\r\t\b\a"[named];
}

void take_word(std::string_view& rest, std::string& word) {
  char quote = 0;
  while (!rest.empty() && (quote != 0 || !ascii::is_space(rest.front()))) {
    const char c = rest.front();
    rest.remove_prefix(1);
    if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else if (c == quote) {
      if (rest.empty() || ascii::is_space(rest.front())) return;
      break;
    } else if (c == '\\' && !rest.empty() && (quote == '"' || (quote != 0 && rest.front() == quote))) {
      word += take_escape(rest);
    } else {
      word += c;
    }
  }
  if (quote != 0) throw ProtocolError("unbalanced quotes in request");
}

}  // namespace

std::optional<std::int64_t> integer_in(std::string_view text) {
  if (text.size() > 1 && text[text[0] == '-' ? 1 : 0] == '0') return {};
  return parse_number<std::int64_t>(text);
}

std::size_t RequestParser::parse(std::string_view input, const RequestLimits& limits) {
  if (read_ == 0 && pieces_.capacity() > arguments_kept) *this = RequestParser();
  if (input.empty()) return 0;
  return input.front() == '*' ? parse_array(input, limits) : parse_line(input, limits);
}

std::size_t RequestParser::parse_array(std::string_view input, const RequestLimits& limits) {
  if (read_ == 0) {
    const auto count = take_header(input, read_, "invalid multibulk length");
    if (!count) return 0;
    announced_ = static_cast<std::size_t>(std::max<std::int64_t>(*count, 0));
    if (announced_ > limits.arguments)
      refuse_size("invalid multibulk length", limits, limits.arguments, "arguments");
  }
  while (pieces_.size() < announced_) {
    if (read_ == input.size()) return 0;
    if (input[read_] != '$') throw ProtocolError("expected '$': a request is a flat array of bulk strings");
    std::size_t start = read_;
    const auto length = take_header(input, start, "invalid bulk length");
    if (!length) return 0;
    if (*length < 0) throw ProtocolError("invalid bulk length");
    const auto size = static_cast<std::size_t>(*length);
    const std::size_t end = start + size + 2;
    if (end > limits.bytes) refuse_size("invalid bulk length", limits, limits.bytes, "bytes");
    if (end > input.size()) return 0;
    if (input[end - 2] != '\r' || input[end - 1] != '\n')
      throw ProtocolError("a bulk string does not end where its length says");
    pieces_.push_back({start, size});
    read_ = end;
  }
  return finish(input, read_);
}

std::size_t RequestParser::parse_line(std::string_view input, const RequestLimits& limits) {
  const std::size_t end = input.substr(0, limits.line_bytes).find('\n', read_);
  if (end == ascii::npos) {
    if (input.size() >= limits.line_bytes)
      refuse_size("too big inline request", limits, limits.line_bytes, "bytes");
    read_ = input.size();
    return 0;
  }
  refuse_other_protocols(input.substr(0, end));
  split(input.substr(0, end));
  if (pieces_.size() > limits.arguments)
    refuse_size("too big inline request", limits, limits.arguments, "arguments");
  return finish(words_, end + 1);
}

void RequestParser::split(std::string_view line) {
  // Some editors begin a file of commands with a byte order mark.
  if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
  words_.clear();
  while (!(line = ascii::trim(line)).empty()) {
    const std::size_t start = words_.size();
    take_word(line, words_);
    pieces_.push_back({start, words_.size() - start});
  }
}

std::size_t RequestParser::finish(std::string_view text, std::size_t length) {
  arguments_.clear();
  for (const Piece& piece : pieces_) arguments_.emplace_back(text.data() + piece.start, piece.size);
  pieces_.clear();
  read_ = 0;
  return length;
}

std::size_t RequestParser::memory() const {
  return pieces_.capacity() * sizeof(Piece) + words_.capacity() +
         arguments_.capacity() * sizeof(std::string_view);
}

}  // namespace seine::resp
