#pragma once

#include <span>
#include <string>
#include <vector>

#include "crawler/fetch/cookie.hpp"

namespace seine {

// What is stored of a jar: only what servers have set.
struct JarRecord {
  std::string site;
  Key file_digest;  // of the cookie file's part for this site, which these cookies build on
  std::vector<Cookie> cookies;

  void fields(auto& io) { io(site, file_digest, cookies); }
};

// The cookies of one registered domain. Those of the user's file and of the user's Cookie header are never
// changed: a server's cookie takes their place, for as long as the user gives the same ones.
class CookieJar {
 public:
  // Of what servers set. Past either, the cookies that were used longest ago go, and a login's last.
  static constexpr std::size_t most_cookies = 300;
  static constexpr std::size_t most_bytes = 256 << 10;
  // Servers commonly refuse a line of 8 KiB.
  static constexpr std::size_t longest_header = 8000;

  CookieJar() = default;
  // `from_file` must outlast the jar.
  CookieJar(JarRecord stored, std::span<const Cookie> from_file);

  // The value of a request's one Cookie header. `given` is the user's, or empty.
  std::string header(const CookieOrigin&, std::string_view given, std::time_t now);
  // Takes a Set-Cookie header of the reply to such a request. Returns whether the jar has changed.
  bool set(std::string_view set_cookie, const CookieOrigin&, std::string_view given, std::time_t now);

  JarRecord record() const;
  // About what it takes in memory.
  std::size_t bytes() const;

 private:
  void keep_what_fits(std::vector<const Cookie*>&, std::size_t length) const;
  bool replaces_the_files(const Cookie&) const;
  bool is_login(const Cookie&) const;
  void evict(std::time_t now);

  std::span<const Cookie> from_file_;
  JarRecord record_;
  std::uint64_t clock_ = 0;
};

}  // namespace seine
