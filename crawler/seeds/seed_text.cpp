#include "crawler/seeds/seed_text.hpp"

#include <unicode/ustring.h>

#include <algorithm>
#include <utility>

#include "base/ascii.hpp"
#include "crawler/seeds/seed_reader.hpp"
#include "frontier/url/byte_set.hpp"
#include "frontier/url/canonical.hpp"

namespace seine {
namespace {

using ascii::npos;
constexpr std::string_view no_url = "not a URL or a host name";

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
bool is_number(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), ascii::is_digit);
}

// The URL standard also takes "7" and "1.5" for addresses; in a list they are numbers.
bool is_dotted_quad(std::string_view name) {
  if (name.ends_with('.')) return false;
  for (int part = 0; part < 4; ++part) {
    const std::string_view number = ascii::take_until(name, '.');
    if (!is_number(number) || (number.size() > 1 && number.front() == '0')) return false;
  }
  return name.empty();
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

// Why a seed with bytes other than visible ASCII is none, if so.
std::string_view fault_in_characters(std::string_view seed) {
  if (std::any_of(seed.begin(), seed.end(), [](char c) { return is_ascii(c) && c < ' '; })) {
    return "has a tab or a control character in it; keep only the URL";
  }
  // A browser escapes the space in "/annual report.pdf". These spaces more likely end the URL.
  const std::size_t space = seed.find(' ');
  if (space != npos &&
      (std::string_view("/,;").find(seed[space - 1]) != npos || seed.find("://", space) != npos ||
       seed.find("  ") != npos || seed.find(" - ") != npos)) {
    return more_than_a_url;
  }
  return {};
}

std::string_view canonicalise(std::string_view absolute, std::string& url) {
  url.clear();
  const UrlError error = append_canonical(absolute, nullptr, url);
  if (error == UrlError::too_long) return "longer than the limit of a URL";
  // The URL standard allows commas and quotes in a host, but DNS has no such names.
  const std::string_view name = error == UrlError::none ? UrlView(url).name() : "";
  const bool valid = name.starts_with('[') || (!name.empty() && name_bytes.span(name) == name.size());
  return valid ? "" : "has no valid host or port";
}

}  // namespace

bool is_utf8(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  u_strFromUTF8(nullptr, 0, nullptr, text.data(), static_cast<std::int32_t>(text.size()), &status);
  return status != U_INVALID_CHAR_FOUND;
}

std::string_view trim_pasted(std::string_view text) {
  for (std::size_t before = npos; text.size() != before;) {
    text = ascii::trim(text);
    if (text.empty() || (is_graphic(text.front()) && is_graphic(text.back()))) break;
    before = text.size();
    for (const std::string_view blank : invisible) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
    // The no-break space of Windows' code pages. In UTF-8 that byte ends characters such as "à".
    constexpr char legacy_space = '\xA0';
    if (text.starts_with(legacy_space)) text.remove_prefix(1);
    if (text.ends_with(legacy_space) && !is_utf8(text))
      text = text.substr(0, text.find_last_not_of(legacy_space) + 1);
  }
  return text;
}

std::string_view unwrap_seed(std::string_view text) {
  for (std::size_t mark = text.find('#', 1); mark != npos; mark = text.find('#', mark + 1)) {
    if (ascii::is_space(text[mark - 1])) text = text.substr(0, mark);
  }
  text = trim_pasted(text);
  if (text.empty() || name_bytes.has(text.front())) return text;
  for (const auto& [left, right] : wrappers) {
    if (text.size() >= left.size() + right.size() && text.starts_with(left) && text.ends_with(right)) {
      return trim_pasted(text.substr(left.size(), text.size() - left.size() - right.size()));
    }
  }
  return text;
}

bool has_web_scheme(std::string_view seed) {
  return ascii::starts_with(seed, "https:/") || ascii::starts_with(seed, "http:/");
}

std::string_view read_seed(std::string_view seed, std::string& url) {
  const bool plain = std::all_of(seed.begin(), seed.end(), is_graphic);
  if (!plain && !is_utf8(seed)) return R"(not UTF-8; save the file as UTF-8 (in Excel, as "CSV UTF-8"))";
  if (seed.starts_with("//")) seed.remove_prefix(2);
  const bool absolute = has_web_scheme(seed);
  const std::string_view scheme = absolute ? "" : scheme_for(seed);
  if (!absolute && scheme.empty()) {
    const bool other_scheme = seed.substr(name_bytes.span(seed)).starts_with("://");
    return other_scheme ? "only http and https are fetched" : no_url;
  }
  if (!plain) {
    if (const std::string_view fault = fault_in_characters(seed); !fault.empty()) return fault;
  }
  if (absolute) return canonicalise(seed, url);
  thread_local std::string with_scheme;
  return canonicalise(with_scheme.assign(scheme).append(seed), url);
}

bool is_seed(std::string_view text) {
  std::string url;
  return read_seed(unwrap_seed(text), url).empty();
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

}  // namespace seine
