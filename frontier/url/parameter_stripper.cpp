#include "frontier/url/parameter_stripper.hpp"

#include <boost/url/params_encoded_view.hpp>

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
  if (const std::size_t mark = text.find('#', url_start); mark != std::string::npos) {
    const std::string route = text.substr(mark);
    text.resize(mark);
    strip(text, url_start);
    text += route;
    return;
  }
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
  // Nearly every link has nothing to strip, and this finds that out faster than a parser that validates.
  std::string_view rest = std::string_view(text).substr(mark + 1);
  while (!matches(ascii::take_until(rest, '&'))) {
    if (rest.empty()) return;
  }
  // A string of its own, since Boost.URL 1.81 reads a query up to a null byte, whatever its length.
  const std::string query = text.substr(mark + 1);
  text.resize(mark);
  for (const auto parameter : boost::urls::params_encoded_view(query)) {
    if (matches(std::string_view(parameter.key))) continue;
    text.append(text.size() == mark ? "?" : "&").append(std::string_view(parameter.key));
    if (parameter.has_value) text.append("=").append(std::string_view(parameter.value));
  }
  if (text.size() == mark + 1) text.pop_back();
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
