#include "frontier/url/line_key.hpp"

#include <algorithm>

#include "base/ascii.hpp"
#include "frontier/url/canonical.hpp"
#include "frontier/url/plain_url.hpp"

namespace seine {
namespace {

using ascii::npos;

bool may_have_columns(std::string_view line) {
  if (std::any_of(line.begin(), line.end(), [](unsigned char c) { return c < ' '; })) return true;
  // In "http://a.example,ann@b.example" all before the "@" would pass for a user's name.
  const std::size_t host = std::min(line.find_first_not_of("/\\", line.find(':') + 1), line.size());
  const std::string_view authority = line.substr(host, line.find_first_of("/\\?#", host) - host);
  if (authority.find_first_of(" ,;|") != npos) return true;
  if (line.find_first_of(",;|", line.find('#')) != npos) return true;
  // A space may belong to the URL, and is then escaped. A fragment or a dot segment would take text with it.
  const std::size_t space = line.find(' ');
  return space != npos && (line.find('#') != npos || line.find("/.", space) != npos);
}

}  // namespace

void append_line_key(std::string_view line, std::string& out) {
  if (is_plainly_canonical(line)) return;
  line = ascii::trim(line);
  if (!may_have_columns(line)) append_canonical(line, nullptr, out);
}

}  // namespace seine
