#include "crawler/robots/pattern.hpp"

#include "frontier/url/byte_set.hpp"
#include "frontier/url/percent.hpp"

namespace seine {
namespace {

constexpr ByteSet unreserved = digits_and_letters.with("-._~");
constexpr ByteSet delimiters("/?:@!&()+,;=");
constexpr ByteSet always_escaped("*$'");

void append_spelled(std::string_view text, bool wildcards, QuerySpelling query, std::string& out) {
  bool in_query = false;
  while (!text.empty()) {
    const int byte = percent::escaped_byte(text);
    const bool escaped = byte >= 0;
    const char c = escaped ? static_cast<char>(byte) : text.front();
    text.remove_prefix(escaped ? 3 : 1);
    const bool bare = escaped
                          ? in_query && query == QuerySpelling::unescaped_slashes && (c == ':' || c == '/')
                          : delimiters.has(c) || (wildcards && c == '*');
    if (bare || unreserved.has(c)) {
      out += c;
      in_query = in_query || c == '?';
    } else {
      percent::append_escape(c, out);
    }
  }
}

}  // namespace

std::string spell_pattern(std::string_view written) {
  const bool anchored = written.ends_with('$');
  if (anchored) written.remove_suffix(1);
  std::string pattern;
  append_spelled(written, /*wildcards=*/true, QuerySpelling::unescaped_slashes, pattern);
  if (anchored) pattern += '$';
  return pattern;
}

std::string_view spell_target(std::string_view target, QuerySpelling query, std::string& storage) {
  const bool escapes_in_query = query == QuerySpelling::unescaped_slashes &&
                                target.find('%', target.find('?')) != std::string_view::npos;
  if (!escapes_in_query && always_escaped.span_outside(target) == target.size()) return target;
  append_spelled(target, /*wildcards=*/false, query, storage);
  return storage;
}

}  // namespace seine
