#include "crawler/warc/surt.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <boost/url/encode.hpp>
#include <boost/url/grammar/lut_chars.hpp>
#include <boost/url/grammar/vchars.hpp>
#include <vector>

#include "base/ascii.hpp"
#include "frontier/url/percent.hpp"
#include "frontier/url/url_view.hpp"

namespace seine {
namespace {

constexpr std::size_t npos = std::string_view::npos;

// A key is cut up after it is unescaped, when it is no longer a URL that Boost.URL would parse.
std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; (end = text.find(separator)) != npos; text.remove_prefix(end + 1)) {
    parts.push_back(text.substr(0, end));
  }
  parts.push_back(text);
  return parts;
}

// Undoes escapes of escapes too, then escapes the least that keeps the key one word of ASCII.
std::string barely_escaped(std::string_view text) {
  std::string bare;
  for (const char c : text) {
    bare += c;
    while (bare.size() >= 3) {
      const int byte = percent::escaped_byte(std::string_view(bare).substr(bare.size() - 3));
      if (byte < 0) break;
      bare.replace(bare.size() - 3, 3, 1, static_cast<char>(byte));
    }
  }
  namespace grammar = boost::urls::grammar;
  static constexpr auto unescaped = grammar::lut_chars(grammar::vchars) - "#%";
  return ascii::lower(boost::urls::encode(bare, unescaped));
}

void append_host(const UrlView& url, std::string& key) {
  std::string_view name = url.name();
  if (name.starts_with('[')) name = name.substr(1, name.size() - 2);
  std::vector<std::string_view> labels = split(name, '.');
  std::erase(labels, "");
  const bool www = labels.size() > 1 && labels[0].starts_with("www") &&
                   labels[0].find_first_not_of("0123456789", 3) == npos;
  for (std::size_t i = labels.size(); i > (www ? 1 : 0); --i)
    key.append(key.empty() ? "" : ",").append(labels[i - 1]);
  key.append(url.authority().substr(url.name().size())) += ')';
}

void append_path(const UrlView& url, std::string& key) {
  const std::string path = barely_escaped(url.path());
  std::vector<std::string_view> kept;
  for (const std::string_view segment : split(path, '/')) {
    if (segment == ".." && !kept.empty()) {
      kept.pop_back();
    } else if (!segment.empty() && segment != ".") {
      kept.push_back(segment);
    }
  }
  for (const std::string_view segment : kept) key.append("/").append(segment);
  if (kept.empty()) key += '/';
}

// Replay tools drop these parameters from the URL that they look for.
void drop_session_ids(std::string& query) {
  static const RE2 session_id(
      "(?:(?:jsessionid|phpsessid|sid)=[0-9a-z]{32}|aspsessionid[a-z]{8}=[a-z]{24}|cfid=[^&]+&cftoken=[^&]+)("
      "?:&|$)");
  if (query.find("id") != npos) RE2::GlobalReplace(&query, session_id, "");
}

void append_query(const UrlView& url, std::string& key) {
  std::string query = barely_escaped(url.query());
  drop_session_ids(query);
  if (query.empty()) return;
  std::vector<std::string_view> parameters = split(query, '&');
  const auto by_name = [](std::string_view text) { return std::pair(text.substr(0, text.find('=')), text); };
  std::sort(parameters.begin(), parameters.end(), [&](auto a, auto b) { return by_name(a) < by_name(b); });
  for (std::size_t i = 0; i < parameters.size(); ++i) key.append(i == 0 ? "?" : "&").append(parameters[i]);
}

}  // namespace

std::string surt_key(std::string_view url) {
  const UrlView view(url);
  std::string key;
  append_host(view, key);
  append_path(view, key);
  append_query(view, key);
  return key;
}

}  // namespace seine
