#include "app/settings/header_flag.hpp"

#include <algorithm>

#include "app/exit.hpp"
#include "base/ascii.hpp"

namespace seine {
namespace {

// These say who is asking and what form of answer it wants. Any other header may be a credential.
constexpr std::string_view harmless_names[] = {
    "accept", "accept-charset", "accept-encoding", "accept-language", "cache-control", "connection",
    "dnt",    "from",           "pragma",          "sec-gpc",         "user-agent"};

constexpr std::string_view credential_words[] = {"auth", "cookie",  "token",      "key",  "secret",
                                                 "pass", "session", "credential", "sign", "jwt"};

}  // namespace

HeaderFlag::HeaderFlag(const std::string& typed) {
  std::string_view rest = typed;
  name = ascii::trim(ascii::take_until(rest, ':'));
  value = ascii::trim(rest);
  if (name.empty() || name.find(' ') != std::string::npos || typed.find(':') == std::string::npos ||
      has_control_character(typed)) {
    throw UsageError("--header must be one line of the form 'Name: value'");
  }
}

HeaderReach HeaderFlag::reach() const {
  const std::string lower = ascii::lower(name);
  if (value.empty() || std::ranges::count(harmless_names, lower) > 0) return HeaderReach::every_host;
  const auto in_name = [&](std::string_view word) { return lower.find(word) != std::string::npos; };
  return std::ranges::any_of(credential_words, in_name) ? HeaderReach::auth_host : HeaderReach::seed_hosts;
}

bool has_control_character(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7F; });
}

}  // namespace seine
