#pragma once

#include <algorithm>
#include <concepts>
#include <string>
#include <string_view>

namespace seine::resp {

// Writes replies in the version of the protocol that a client has chosen.
class Replies {
 public:
  int protocol = 2;
  std::string bytes;

  void status(std::string_view text) { line('+', text); }
  void ok() { status("OK"); }
  // The text may quote a client, so it is kept from ending the reply early.
  void error(std::string text) {
    std::ranges::replace_if(
        text, [](char c) { return c == '\r' || c == '\n'; }, ' ');
    line('-', text);
  }
  void integer(std::integral auto value) { line(':', std::to_string(value)); }
  void boolean(bool value) {
    bytes += protocol == 3 ? (value ? "#t\r\n" : "#f\r\n") : (value ? ":1\r\n" : ":0\r\n");
  }
  void null() { bytes += protocol == 3 ? "_\r\n" : "$-1\r\n"; }
  void bulk(std::string_view value) { sized('$', value); }
  // Lines for people, which redis-cli prints as they are.
  void text(const std::string& lines) { protocol == 3 ? sized('=', "txt:" + lines) : bulk(lines); }
  // The elements follow, and in a map a key stands before each.
  void array(std::size_t size) { line('*', std::to_string(size)); }
  void map(std::size_t size) { protocol == 3 ? line('%', std::to_string(size)) : array(2 * size); }

 private:
  void line(char type, std::string_view text) { (bytes += type).append(text).append("\r\n"); }
  void sized(char type, std::string_view value) {
    line(type, std::to_string(value.size()));
    bytes.append(value).append("\r\n");
  }
};

}  // namespace seine::resp
