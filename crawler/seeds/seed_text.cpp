#include "crawler/seeds/seed_text.hpp"

#include <arpa/inet.h>
#include <unicode/ustring.h>

#include <algorithm>
#include <utility>

#include "base/ascii.hpp"
#include "base/quantities.hpp"
#include "base/usage_error.hpp"
#include "frontier/url/byte_set.hpp"
#include "frontier/url/canonical.hpp"
#include "frontier/url/route.hpp"

namespace seine {
namespace {

using ascii::npos;

// No-break space, zero-width space, the two direction marks, ideographic space, byte order mark (as in files
// that were joined), and the end-of-file mark of DOS.
constexpr std::string_view invisible[] = {"\u00A0", "\u200B", "\u200E", "\u200F", "\u3000", "\uFEFF", "\x1A"};
constexpr std::pair<std::string_view, std::string_view> wrappers[] = {
    {"\"", "\""}, {"'", "'"}, {"<", ">"}, {"`", "`"}, {"\u201C", "\u201D"}, {"\u2018", "\u2019"}};
// Words with these endings are names of files or columns. None is a top-level domain.
constexpr std::string_view file_endings[] = {"asp",  "aspx", "csv", "doc", "docx", "gif", "gz",  "htm",
                                             "html", "jpeg", "jpg", "js",  "json", "pdf", "php", "png",
                                             "tsv",  "txt",  "url", "xls", "xlsx", "xml"};

constexpr ByteSet ends_authority("/?#\\");
constexpr ByteSet name_bytes = digits_and_letters.with("-._");

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }
bool is_graphic(char c) { return c > ' ' && c < 0x7F; }

bool is_utf8(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  u_strFromUTF8(nullptr, 0, nullptr, text.data(), static_cast<std::int32_t>(text.size()), &status);
  return status != U_INVALID_CHAR_FOUND;
}

// The URL standard also takes "7" and "1.5" for addresses; in a list they are numbers.
bool is_dotted_quad(std::string_view name) {
  in_addr address{};
  return ascii::is_digit(name.back()) && inet_pton(AF_INET, std::string(name).c_str(), &address) == 1;
}

bool is_domain_name(std::string_view name) {
  if (name.ends_with('.')) name.remove_suffix(1);
  const std::size_t dot = name.rfind('.');
  if (dot == npos || name.front() == '.' || name.find("..") != npos) return false;
  const std::string_view ending = name.substr(dot + 1);
  return ending.size() >= 2 && (ascii::is_letter(ending.front()) || !is_ascii(ending.front())) &&
         std::none_of(std::begin(file_endings), std::end(file_endings),
                      [&](std::string_view known) { return ascii::same(ending, known); });
}

// The scheme for a seed that has none. Empty if it does not begin with a host.
std::string_view scheme_for(std::string_view seed) {
  const std::string_view authority = seed.substr(0, ends_authority.span_outside(seed));
  if (authority.starts_with('[')) {
    return authority.ends_with("]:443") || authority.ends_with("]:8443") ? "https://" : "http://";
  }
  std::string_view port = authority;
  const std::string_view name = ascii::take_until(port, ':');
  if (name.empty() || (name.size() < authority.size() && !is_number(port))) return {};
  if (!std::all_of(name.begin(), name.end(), [](char c) { return name_bytes.has(c) || !is_ascii(c); }))
    return {};

  const bool local = ascii::same(name, "localhost") || is_dotted_quad(name);
  const bool single_label = ascii::is_letter(name.front()) && name.find('.') == npos;
  if (!local && !is_domain_name(name) && !(single_label && !port.empty())) return {};
  return (port.empty() ? !local : port == "443" || port == "8443") ? "https://" : "http://";
}

// A browser escapes the space in "/annual report.pdf". These spaces more likely end the URL.
bool has_text_after_url(std::string_view seed) {
  const std::size_t space = seed.find(' ');
  return space != npos &&
         (std::string_view("/,;").find(seed[space - 1]) != npos || seed.find("://", space) != npos ||
          seed.find("  ") != npos || seed.find(" - ") != npos);
}

}  // namespace

bool is_number(std::string_view text) { return !text.empty() && std::ranges::all_of(text, ascii::is_digit); }

std::string_view trim_blanks(std::string_view text) {
  for (std::size_t before = npos; text.size() != before;) {
    text = ascii::trim(text);
    if (text.empty() || (is_graphic(text.front()) && is_graphic(text.back()))) break;
    before = text.size();
    for (const std::string_view blank : invisible) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
    // Excel's Windows-1252 writes a no-break space as this byte, which in UTF-8 ends characters such as "à".
    if (text.starts_with('\xA0')) text.remove_prefix(1);
    if (text.ends_with('\xA0') && !is_utf8(text)) text = text.substr(0, text.find_last_not_of('\xA0') + 1);
  }
  return text;
}

std::string_view unwrap_seed(std::string_view text) {
  for (std::size_t mark = text.find('#', 1); mark != npos; mark = text.find('#', mark + 1)) {
    if (ascii::is_space(text[mark - 1])) text = text.substr(0, mark);
  }
  text = trim_blanks(text);
  if (text.empty() || name_bytes.has(text.front())) return text;
  for (const auto& [left, right] : wrappers) {
    if (text.size() >= left.size() + right.size() && text.starts_with(left) && text.ends_with(right)) {
      return trim_blanks(text.substr(left.size(), text.size() - left.size() - right.size()));
    }
  }
  return text;
}

bool has_web_scheme(std::string_view seed) {
  return ascii::starts_with(seed, "https:/") || ascii::starts_with(seed, "http:/");
}

std::string_view read_seed(std::string_view seed, std::string& url) {
  const bool plain = !any_byte(seed, [](auto byte) { return (byte <= ' ') | (byte == 0x7F); });
  if (!plain && !is_utf8(seed)) return R"(not UTF-8; save the file as UTF-8 (in Excel, as "CSV UTF-8"))";
  if (seed.starts_with("//")) seed.remove_prefix(2);
  const bool absolute = has_web_scheme(seed);
  const std::string_view scheme = absolute ? "" : scheme_for(seed);
  if (!absolute && scheme.empty()) {
    const bool other_scheme = seed.substr(name_bytes.span(seed)).starts_with("://");
    return other_scheme ? "only http and https are fetched" : "not a URL or a host name";
  }
  if (!plain && std::ranges::any_of(seed, [](unsigned char c) { return c < ' '; }))
    return "a tab or a control character in the URL";
  if (!plain && has_text_after_url(seed)) return text_after_url;

  url.clear();
  const UrlError error = absolute ? append_canonical(seed, nullptr, url)
                                  : append_canonical(std::string(scheme).append(seed), nullptr, url);
  if (error == UrlError::too_long) return "the URL is too long";
  // The URL standard allows commas and quotes in a host, but DNS has no such names.
  const std::string_view name = error == UrlError::none ? UrlView(url).name() : "";
  const bool valid = name.starts_with('[') || (!name.empty() && name_bytes.span(name) == name.size());
  if (valid) url += route_of(seed);
  return valid ? "" : "invalid host or port";
}

std::string excerpt_without_password(std::string_view line) {
  constexpr std::size_t longest = 200;
  std::string text(line);
  // A line is often bad because its password holds a delimiter, so all up to the last "@" goes.
  const std::size_t end = line.rfind('@');
  const std::size_t slashes = line.find("://");
  const std::size_t start = slashes < end ? slashes + 3 : 0;
  if (end != npos && (slashes < end || line.find(':') < end)) text.replace(start, end - start, "***");
  return text.size() > longest ? text.substr(0, longest) + "..." : text;
}

std::optional<std::string> seed_url(std::string_view typed) {
  std::string url;
  if (!read_seed(unwrap_seed(typed), url).empty()) return {};
  return url;
}

std::string typed_url(const std::string& typed) {
  if (auto url = seed_url(typed)) return std::move(*url);
  const std::string shown = typed.find('@') == npos ? typed : "..." + typed.substr(typed.rfind('@'));
  throw UsageError('"' + printable(shown) + "\" is not an http or https URL, or a host name");
}

}  // namespace seine
