#include <cstring>

#include "base/ascii.hpp"
#include "crawler/robots/pattern.hpp"
#include "crawler/robots/robots.hpp"

namespace seine {
namespace {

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

RobotsVerdict check_robots(std::string_view rules, std::string_view target) {
  if (rules.empty() || target == "/robots.txt") return {};  // section 2.2.2: always allowed

  // A pattern without "?" cannot tell whether its "%2F" will fall in the query, so it meets the escapes
  // as they are. Two spellings of the target are rarely needed.
  std::string storage, query_storage;
  const std::string_view plain = spell_target(target, QuerySpelling::as_it_is, storage);
  const std::string_view for_queries = spell_target(target, QuerySpelling::unescaped_slashes, query_storage);
  const bool spellings_differ = plain != for_queries;

  std::size_t searched = 0;
  while (!rules.empty()) {
    const std::string_view line = ascii::take_until(rules, '\n');
    if (line.empty()) continue;
    const std::string_view pattern = line.substr(1);
    const bool has_query = spellings_differ && pattern.find('?') != std::string_view::npos;
    if (matches(pattern, has_query ? for_queries : plain, searched)) {
      const bool allowed = line.front() == '+';
      return {allowed, std::string(allowed ? "Allow: " : "Disallow: ").append(pattern)};
    }
    if (searched > max_robots_search) return {false, "too many wildcard rules for a URL of this length"};
  }
  return {};
}

}  // namespace seine
