#include "crawler/fetch/cookie_jar.hpp"

#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <utility>

#include "base/ascii.hpp"

namespace seine {
namespace {

// It is stored in place of a secret, so it is a hash that cannot be undone.
Key digest_of(std::string_view text) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> hash{};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), hash.data());
  Key key;
  std::memcpy(static_cast<void*>(&key), hash.data(), sizeof key);
  return key;
}

// A file that is exported again with the same values is the same login, whatever its order and dates.
Key digest_of(std::span<const Cookie> cookies) {
  if (cookies.empty()) return {};
  std::vector<std::string> lines;
  for (const Cookie& cookie : cookies)
    lines.push_back(cookie.domain + '\t' + cookie.path + '\t' + cookie.name + '\t' + cookie.value + '\n');
  std::ranges::sort(lines);
  std::string text;
  for (const std::string& line : lines) text += line;
  return digest_of(text);
}

// A part of a Cookie header.
struct Pair {
  std::string_view text;
  std::string_view name;
  std::string_view value;
};

std::vector<Pair> pairs_of(std::string_view header) {
  std::vector<Pair> pairs;
  while (!header.empty()) {
    const std::string_view text = ascii::trim(ascii::take_until(header, ';'));
    std::string_view value = text;
    const std::string_view name = ascii::trim(ascii::take_until(value, '='));
    if (!text.empty()) pairs.push_back({text, name, ascii::trim(value)});
  }
  return pairs;
}

std::size_t bytes_of(const Cookie& cookie) {
  return sizeof cookie + cookie.name.size() + cookie.value.size() + cookie.domain.size() + cookie.path.size();
}

const Cookie* find_echoed(std::span<const Cookie> from_file, const Cookie& echo) {
  const auto same = std::ranges::find_if(from_file, [&](const Cookie& given) { return given.same_as(echo); });
  const auto found = same != from_file.end() ? same : std::ranges::find(from_file, echo.name, &Cookie::name);
  return found == from_file.end() ? nullptr : &*found;
}

}  // namespace

CookieJar::CookieJar(JarRecord stored, std::span<const Cookie> from_file)
    : from_file_(from_file), record_(std::move(stored)) {
  if (const Key digest = digest_of(from_file); std::exchange(record_.file_digest, digest) != digest)
    record_.cookies.clear();
  std::erase_if(record_.cookies, [&](const Cookie& cookie) {
    return cookie.echo && find_echoed(from_file, cookie) == nullptr;
  });
  for (Cookie& cookie : record_.cookies) {
    if (cookie.echo) cookie.value = find_echoed(from_file, cookie)->value;
    clock_ = std::max(clock_, cookie.last_use);
  }
}

std::string CookieJar::header(const CookieOrigin& origin, std::string_view given, std::time_t now) {
  std::vector<const Cookie*> cookies;
  for (const Cookie& cookie : from_file_) {
    const auto takes_its_place = [&](const Cookie& set) { return set.same_as(cookie); };
    if (cookie.goes_to(origin, now) && std::ranges::none_of(record_.cookies, takes_its_place))
      cookies.push_back(&cookie);
  }
  for (const Cookie& cookie : record_.cookies) {
    if (cookie.goes_to(origin, now)) cookies.push_back(&cookie);
  }
  if (cookies.empty()) return std::string(given);

  std::string text;
  const auto add = [&]() -> std::string& { return text.append(text.empty() ? "" : "; "); };
  for (const Pair& pair : pairs_of(given)) {
    const auto named = [&](const Cookie* cookie) { return cookie->name == pair.name; };
    const auto rotated = [&](const Cookie* cookie) {
      return named(cookie) && cookie->replaces == digest_of(pair.text);
    };
    if (std::ranges::any_of(cookies, rotated)) continue;
    std::erase_if(cookies, named);
    add().append(pair.text);
  }

  keep_what_fits(cookies, text.size());
  // Section 5.4, step 2
  std::ranges::stable_sort(cookies, [](const Cookie* a, const Cookie* b) {
    return a->path.size() != b->path.size() ? a->path.size() > b->path.size() : a->created < b->created;
  });
  for (const Cookie* cookie : cookies) add().append(cookie->name).append("=").append(cookie->value);

  ++clock_;
  for (Cookie& cookie : record_.cookies) {
    if (std::ranges::find(cookies, &cookie) != cookies.end()) cookie.last_use = clock_;
  }
  return text;
}

bool CookieJar::set(std::string_view set_cookie, const CookieOrigin& origin, std::string_view given,
                    std::time_t now) {
  std::optional<Cookie> parsed = parse_set_cookie(set_cookie, origin, now);
  if (!parsed) return false;
  Cookie& cookie = *parsed;
  std::vector<Cookie>& cookies = record_.cookies;
  const auto overlaid = [&](const Cookie& old) {
    return !old.has_expired(now) && old.is_overlaid_by(cookie);
  };
  if (!origin.secure && (std::ranges::any_of(cookies, overlaid) || std::ranges::any_of(from_file_, overlaid)))
    return false;

  const auto old = std::ranges::find_if(cookies, [&](const Cookie& other) { return other.same_as(cookie); });
  const bool is_new = old == cookies.end();
  cookie.last_use = ++clock_;
  cookie.created = is_new ? clock_ : old->created;
  if (!is_new) cookie.replaces = old->replaces;
  cookie.echo = std::ranges::any_of(from_file_, [&](const Cookie& other) {
    return other.name == cookie.name && other.value == cookie.value;
  });
  for (const Pair& pair : pairs_of(given)) {
    if (pair.name != cookie.name) continue;
    cookie.replaces = digest_of(pair.text);
    cookie.echo = cookie.echo || pair.value == cookie.value;
  }

  if (is_new) {
    if (cookie.has_expired(now) && !replaces_the_files(cookie)) return false;
    cookies.push_back(std::move(cookie));
  } else {
    old->last_use = cookie.last_use;
    if (*old == cookie) return false;
    *old = std::move(cookie);
  }
  evict(now);
  return true;
}

JarRecord CookieJar::record() const {
  JarRecord record = record_;
  // An echo is kept only if the file can give its value back.
  std::erase_if(record.cookies, [&](const Cookie& cookie) {
    const Cookie* given = cookie.echo ? find_echoed(from_file_, cookie) : nullptr;
    return cookie.echo && (given == nullptr || given->value != cookie.value);
  });
  for (Cookie& cookie : record.cookies) {
    if (cookie.echo) cookie.value.clear();
  }
  return record;
}

std::size_t CookieJar::bytes() const {
  std::size_t bytes = sizeof *this + record_.site.size();
  for (const Cookie& cookie : record_.cookies) bytes += bytes_of(cookie);
  return bytes;
}

// Where not all fit, a login does, and then the latest.
void CookieJar::keep_what_fits(std::vector<const Cookie*>& cookies, std::size_t length) const {
  const auto length_of = [](const Cookie* cookie) { return cookie->name.size() + cookie->value.size() + 3; };
  if (std::transform_reduce(cookies.begin(), cookies.end(), length, std::plus(), length_of) <= longest_header)
    return;
  std::ranges::stable_sort(cookies, std::greater(), [&](const Cookie* cookie) {
    return std::pair(is_login(*cookie), cookie->last_use);
  });
  for (const Cookie* cookie : std::exchange(cookies, {})) {
    if (length + length_of(cookie) > longest_header) continue;
    length += length_of(cookie);
    cookies.push_back(cookie);
  }
}

bool CookieJar::replaces_the_files(const Cookie& cookie) const {
  return std::ranges::any_of(from_file_, [&](const Cookie& given) { return given.same_as(cookie); });
}

bool CookieJar::is_login(const Cookie& cookie) const {
  return cookie.replaces != Key() || replaces_the_files(cookie);
}

void CookieJar::evict(std::time_t now) {
  std::vector<Cookie>& cookies = record_.cookies;
  // An expired cookie stays where it keeps one of the file from coming back.
  std::erase_if(cookies,
                [&](const Cookie& cookie) { return cookie.has_expired(now) && !replaces_the_files(cookie); });
  while (cookies.size() > most_cookies || bytes() > most_bytes) {
    cookies.erase(std::ranges::min_element(
        cookies, {}, [&](const Cookie& cookie) { return std::pair(is_login(cookie), cookie.last_use); }));
  }
}

}  // namespace seine
