// Patterns and targets have one normal form, so that they can be compared byte by byte (RFC 9309, section
// 2.2.2). It is that of a canonical URL, but for the characters that a URL may hold either bare or escaped:
// a literal "*", "$" or "'" is escaped, and the ":" and "/" of a query are not.
#include <cstring>

#include "base/ascii.hpp"
#include "crawler/robots/robots.hpp"
#include "frontier/url/byte_set.hpp"
#include "frontier/url/percent.hpp"

namespace seine {
namespace {

enum class QueryEscapes { kept, slashes_decoded };

constexpr ByteSet unreserved = digits_and_letters.with("-._~");
constexpr ByteSet delimiters("/?:@!&()+,;=");
constexpr ByteSet always_escaped("*$'");

void append_normalized(std::string_view text, bool wildcards, QueryEscapes query, std::string& out) {
  bool in_query = false;
  while (!text.empty()) {
    const int byte = percent::escaped_byte(text);
    const bool escaped = byte >= 0;
    const char c = escaped ? static_cast<char>(byte) : text.front();
    text.remove_prefix(escaped ? 3 : 1);
    const bool bare = escaped ? in_query && query == QueryEscapes::slashes_decoded && (c == ':' || c == '/')
                              : delimiters.has(c) || (wildcards && c == '*');
    if (bare || unreserved.has(c)) {
      out += c;
      in_query = in_query || c == '?';
    } else {
      percent::append_escape(c, out);
    }
  }
}

// The result is `target` itself wherever it can be, and else lies in `storage`.
std::string_view normalize_target(std::string_view target, QueryEscapes query, std::string& storage) {
  const bool escapes_in_query =
      query == QueryEscapes::slashes_decoded && target.find('%', target.find('?')) != std::string_view::npos;
  if (!escapes_in_query && always_escaped.span_outside(target) == target.size()) return target;
  append_normalized(target, /*wildcards=*/false, query, storage);
  return storage;
}

// Section 2.2.3. The leftmost place of each piece between wildcards leaves the most room for the rest,
// so nothing is tried twice. Adds the bytes that it searched to `searched`.
bool matches(std::string_view pattern, std::string_view target, std::size_t& searched) {
  const bool anchored = pattern.ends_with('$');
  if (anchored) pattern.remove_suffix(1);
  const auto differing = std::mismatch(pattern.begin(), pattern.end(), target.begin(), target.end());
  pattern = {differing.first, pattern.end()};
  target = {differing.second, target.end()};
  if (pattern.empty()) return !anchored || target.empty();
  if (pattern.front() != '*') return false;

  if (anchored) {
    const std::string_view last = pattern.substr(pattern.rfind('*') + 1);
    if (!target.ends_with(last)) return false;
    pattern.remove_suffix(last.size());
    target.remove_suffix(last.size());
  }
  searched += target.size();
  while (!pattern.empty()) {
    const std::string_view piece = ascii::take_until(pattern, '*');
    if (piece.empty()) continue;
    if (piece.size() > target.size()) return false;
    const void* found = ::memmem(target.data(), target.size(), piece.data(), piece.size());
    if (found == nullptr) return false;
    target = {static_cast<const char*>(found) + piece.size(), target.data() + target.size()};
  }
  return true;
}

}  // namespace

std::string normalize_pattern(std::string_view written) {
  const bool anchored = written.ends_with('$');
  if (anchored) written.remove_suffix(1);
  std::string pattern;
  append_normalized(written, /*wildcards=*/true, QueryEscapes::slashes_decoded, pattern);
  if (anchored) pattern += '$';
  return pattern;
}

RobotsVerdict check_robots(std::string_view rules, std::string_view target) {
  if (rules.empty() || target == "/robots.txt") return {};  // section 2.2.2: always allowed

  // A pattern without "?" cannot tell whether its "%2F" will fall in the query, so it meets the escapes
  // as they are. Two forms of the target are rarely needed.
  std::string storage, query_storage;
  const std::string_view plain = normalize_target(target, QueryEscapes::kept, storage);
  const std::string_view for_queries = normalize_target(target, QueryEscapes::slashes_decoded, query_storage);
  const bool forms_differ = plain != for_queries;

  std::size_t searched = 0;
  while (!rules.empty()) {
    const std::string_view line = ascii::take_until(rules, '\n');
    if (line.empty()) continue;
    const std::string_view pattern = line.substr(1);
    const bool has_query = forms_differ && pattern.find('?') != std::string_view::npos;
    if (matches(pattern, has_query ? for_queries : plain, searched)) {
      const bool allowed = line.front() == '+';
      return {allowed, std::string(allowed ? "Allow: " : "Disallow: ").append(pattern)};
    }
    if (searched > max_robots_search) return {false, "too many wildcard rules for a URL of this length"};
  }
  return {};
}

}  // namespace seine
