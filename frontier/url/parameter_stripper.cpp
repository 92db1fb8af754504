#include "frontier/url/parameter_stripper.hpp"

#include "base/ascii.hpp"
#include "frontier/url/canonical.hpp"
#include "frontier/url/percent.hpp"

namespace seine {

ParameterStripper::ParameterStripper(const std::vector<std::string>& names) {
  for (const std::string_view name : names) {
    if (name.ends_with('*')) {
      prefixes_.push_back(percent::decode(name.substr(0, name.size() - 1)));
    } else if (!name.empty()) {
      names_.push_back(percent::decode(name));
    }
  }
}

void ParameterStripper::strip(std::string& text, std::size_t url_start) const {
  if (empty()) return;
  if (const std::size_t mark = text.find('?', url_start); mark != std::string::npos) strip_query(text, mark);
  if (text.find(';', url_start) != std::string::npos) strip_path(text, url_start);
}

bool ParameterStripper::matches(std::string_view parameter) const {
  const std::string_view name = parameter.substr(0, parameter.find('='));
  return name.find('%') == std::string_view::npos ? matches_name(name) : matches_name(percent::decode(name));
}

bool ParameterStripper::matches_name(std::string_view name) const {
  return std::any_of(names_.begin(), names_.end(), [&](const auto& it) { return ascii::same(name, it); }) ||
         std::any_of(prefixes_.begin(), prefixes_.end(),
                     [&](const auto& it) { return ascii::starts_with(name, it); });
}

void ParameterStripper::strip_query(std::string& text, std::size_t mark) const {
  // Parameters that stay move down to `kept`, each with the separator before it.
  std::size_t kept = mark;
  for (std::size_t start = mark; start < text.size();) {
    const std::size_t end = std::min(text.find('&', start + 1), text.size());
    if (!matches(std::string_view(text).substr(start + 1, end - start - 1))) {
      std::char_traits<char>::move(&text[kept], &text[start], end - start);
      kept += end - start;
    }
    start = end;
  }
  if (kept == text.size()) return;
  text[mark] = '?';
  text.resize(kept == mark + 1 ? mark : kept);
}

void ParameterStripper::strip_path(std::string& text, std::size_t url_start) const {
  const UrlView url(std::string_view(text).substr(url_start));
  std::string stripped(url.origin());
  for (std::string_view rest = url.path(); !rest.empty();) {
    const std::string_view piece = rest.substr(0, rest.find_first_of("/;", 1));
    if (piece.front() != ';' || !matches(piece.substr(1))) stripped += piece;
    rest.remove_prefix(piece.size());
  }
  stripped += url.target().substr(url.path().size());
  if (stripped.size() == url.text().size()) return;
  // "/a/..;jsessionid=1" has become a dot segment. Nothing else can be wrong with the shorter URL.
  text.resize(url_start);
  append_canonical(stripped, nullptr, text);
}

}  // namespace seine
