// One spelling for patterns and targets, so that they can be compared byte by byte (RFC 9309 section 2.2.2).
//
// It is that of a canonical URL, but for the characters that a URL may hold either bare or escaped:
// a literal "*", "$" or "'" is escaped, and the ":" and "/" of a query are not.
#pragma once

#include <string>
#include <string_view>

namespace seine {

// The value of an Allow or Disallow line. Its wildcards and its closing "$" stay bare.
std::string spell_pattern(std::string_view written);

enum class QuerySpelling { as_it_is, unescaped_slashes };

// A canonical target. The result is `target` itself wherever it can be, and else lies in `storage`.
std::string_view spell_target(std::string_view target, QuerySpelling query, std::string& storage);

}  // namespace seine
