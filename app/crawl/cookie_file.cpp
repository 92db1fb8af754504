#include "app/crawl/cookie_file.hpp"

#include <re2/re2.h>
#include <spdlog/fmt/fmt.h>

#include "app/exit.hpp"
#include "base/ascii.hpp"
#include "base/quantities.hpp"
#include "base/text_file.hpp"
#include "crawler/fetch/cookie.hpp"

namespace seine {
namespace {

constexpr std::size_t most_cookies = 100'000;

std::string cookie_of(std::string_view line) {
  // Exporters write a session's expiry as 0, -1 or nothing, and some give fractions of a second.
  static const RE2 form(
      R"((?i)((?:#HttpOnly_)?[^\s"]+) *\t *(TRUE|FALSE) *\t *(/[^\t]*?) *\t *(TRUE|FALSE) *\t)"
      R"( *(?:(\d{1,18})(?:\.\d+)?|-1)? *\t *([^\t]+?)(?: *\t *([^\t]*))?)",
      RE2::Latin1);
  static const RE2 control_character(R"([\x00-\x08\x0A-\x1F\x7F])", RE2::Latin1);
  if (RE2::PartialMatch({line.data(), line.size()}, control_character))
    throw UsageError("the cookie has a control character");
  std::string domain, subdomains, path, secure, expiry, name, value;
  if (!RE2::FullMatch({line.data(), line.size()}, form, &domain, &subdomains, &path, &secure, &expiry, &name,
                      &value)) {
    throw UsageError(
        "this is not a cookie in Netscape format. Expected these fields, separated by tabs: domain, TRUE or "
        "FALSE, path, TRUE or FALSE, expiry in seconds, name, value");
  }
  if (name.size() + value.size() > longest_cookie) throw UsageError("the cookie is longer than 4 KiB");
  return fmt::format("{}\t{}\t{}\t{}\t{}\t{}\t{}", domain, subdomains, path, secure,
                     expiry.empty() ? "0" : expiry, name, value);
}

}  // namespace

std::vector<std::string> read_cookie_file(const std::string& path) try {
  std::vector<std::string> cookies;
  TextFile lines(path, "the cookie file");
  while (const auto whole = lines.take_line()) {
    const std::string_view line = ascii::trim(*whole);
    if (line.empty() || (line.starts_with('#') && !line.starts_with("#HttpOnly_"))) continue;
    try {
      if (cookies.size() == most_cookies) throw UsageError("there are more than 100,000 cookies");
      cookies.push_back(cookie_of(line));
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}, line {}: {}", printable(path), lines.line_number(), error.what()));
    }
  }
  if (cookies.empty()) throw UsageError(printable(path) + " contains no cookies");
  return cookies;
} catch (const std::runtime_error& error) {
  throw UsageError(std::string("--cookies: ") + error.what());
}

}  // namespace seine
