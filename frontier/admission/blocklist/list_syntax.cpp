#include "frontier/admission/blocklist/list_syntax.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <string>

#include "base/ascii.hpp"
#include "frontier/url/canonical.hpp"
#include "frontier/url/host_name.hpp"
#include "frontier/url/host_parser.hpp"

namespace seine::blocklist {
namespace {

using Take = std::function<void(const Entry&)>;
using Fault = std::string_view;

constexpr Fault no_fault;
constexpr Fault not_a_name = "not a URL, a host or a domain";
constexpr std::size_t npos = std::string_view::npos;

bool is_comment(std::string_view text) { return text.empty() || text[0] == '#' || text[0] == ';'; }

std::string_view take_word(std::string_view& rest) {
  const std::string_view word =
      rest.substr(0, std::find_if(rest.begin(), rest.end(), ascii::is_space) - rest.begin());
  rest = ascii::trim(rest.substr(word.size()));
  return word;
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool is_written_address(int family, std::string_view text) {
  std::array<char, INET6_ADDRSTRLEN> terminated{};
  in6_addr address{};
  return text.copy(terminated.data(), terminated.size() - 1) == text.size() &&
         inet_pton(family, terminated.data(), &address) == 1;
}

bool starts_hosts_line(std::string_view word) {
  word = word.substr(0, word.find('%'));  // fe80::1%lo0
  return word == "0" || is_written_address(AF_INET, word) || is_written_address(AF_INET6, word);
}

// What every hosts file says of the machine that it is on.
bool is_own_name(std::string_view name) {
  const std::string_view first = ascii::take_until(name, '.');
  if (first.starts_with("localhost")) return name.empty() || name.starts_with("localdomain");
  return name.empty() && (first == "local" || first == "broadcasthost" || first.starts_with("ip6-"));
}

// Stricter than a URL's host, in which "a,b", "a*" and the address "12" are all valid: in a list they
// are another syntax, which must not be taken for a name that then matches nothing. Empty if refused.
std::string_view strict_name(std::string_view text, std::string& storage) {
  std::string_view name = canonical_host(text, storage);
  if (name.starts_with('[')) return name;
  if (is_address(name)) return name == text ? name : std::string_view();
  if (name.ends_with('.')) name.remove_suffix(1);
  char previous = '.';
  for (const char c : name) {
    const bool fits =
        c == '.' ? previous != '.' : ascii::is_letter(c) || ascii::is_digit(c) || c == '-' || c == '_';
    if (!fits) return {};
    previous = c;
  }
  return previous == '.' || name.size() > max_name_length ? std::string_view() : name;
}

Fault parse_hosts(std::string_view names, const Take& take) {
  Fault fault = no_fault;
  std::string storage;
  for (names = names.substr(0, names.find('#')); !is_comment(names);) {
    const std::string_view name = strict_name(take_word(names), storage);
    if (name.empty()) {
      fault = "invalid host name after the address";
    } else if (!is_own_name(name) && name != "0.0.0.0") {
      take({Reach::host, name});
    }
  }
  return fault;
}

Fault parse_url(std::string_view text, const Take& take) {
  std::string url;
  const UrlError error = append_canonical(text, nullptr, url);
  if (error == UrlError::other_scheme) return "only http and https URLs can be blocked";
  if (error == UrlError::too_long) return "the URL is too long";
  if (error != UrlError::none) return "not a valid URL";
  if (text.ends_with('*') || UrlView(url).name().find('*') != npos) return "a URL cannot hold a wildcard";
  take({Reach::url, url});
  return no_fault;
}

Fault parse_url_without_scheme(std::string_view text, const Take& take) {
  std::string_view path = text;
  const std::string_view authority = ascii::take_until(path, '/');
  const bool numeric = !path.empty() && std::all_of(path.begin(), path.end(), ascii::is_digit);
  if (numeric && starts_hosts_line(authority)) return "a range of addresses cannot be blocked";
  std::string storage;
  if (authority.empty() || strict_name(UrlView::name_of(authority), storage).empty()) return not_a_name;
  const Fault fault = parse_url("http://" + std::string(text), take);
  return fault.empty() ? parse_url("https://" + std::string(text), take) : fault;
}

// `marked`: the line said in so many words that this is a domain.
Fault parse_name(std::string_view text, bool marked, const Take& take) {
  if (text.empty()) return not_a_name;
  const std::string_view written_name = UrlView::name_of(text);
  std::string storage;
  const std::string_view name = strict_name(written_name, storage);
  if (name.empty()) return not_a_name;

  if (written_name.size() < text.size()) {
    const char* const end = text.data() + text.size();
    std::uint16_t port = 0;
    const auto read = std::from_chars(text.data() + written_name.size() + 1, end, port);
    if (read.ec != std::errc() || read.ptr != end || marked) return not_a_name;
    take({Reach::port, name, port});
  } else if (is_address(name)) {
    take({Reach::host, name});
  } else if (marked || name.find('.') != npos) {
    take({Reach::domain, name});
  } else {
    // A column's heading such as "site", "link" or "name" would block a whole top-level domain.
    return "a single word; to block a top-level domain, put a dot before it";
  }
  return no_fault;
}

Fault parse_word(std::string_view word, const Take& take) {
  if (word.size() > 2 && word.starts_with('"') && word.ends_with('"')) word = word.substr(1, word.size() - 2);
  if (take_prefix(word, "||")) {
    if (!word.ends_with('^') || word.find('/') != npos)
      return "only ad blocker rules of the form ||domain^ are supported";
    return parse_name(word.substr(0, word.size() - 1), true, take);
  }
  if (take_prefix(word, "*.") || take_prefix(word, ".")) return parse_name(word, true, take);
  if (word.find("://") != npos && word.find("://") < word.find('/')) return parse_url(word, take);
  if (word.find('/') != npos) return parse_url_without_scheme(word, take);
  if (std::count(word.begin(), word.end(), ':') > 1 && is_written_address(AF_INET6, word)) {
    return parse_name("[" + std::string(word) + "]", false, take);
  }
  return parse_name(word, false, take);
}

}  // namespace

std::string_view parse_line(std::string_view line, const Take& take) {
  line = ascii::trim(line);
  if (is_comment(line) || line[0] == '!' || ascii::starts_with(line, "[adblock")) return no_fault;
  // A "#" inside a word starts no comment: "example.org##.advert" hides an element and blocks nothing.
  const std::string_view word = take_word(line);
  if (is_comment(line)) return parse_word(word, take);
  return starts_hosts_line(word) ? parse_hosts(line, take)
                                 : "several words, but the first is not an IP address";
}

}  // namespace seine::blocklist
