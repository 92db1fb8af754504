#include "crawler/fetch/head_check.hpp"

#include <sys/socket.h>

#include <array>

#include "base/ascii.hpp"

namespace seine {
namespace {

bool is_strict_field(std::string_view line, bool first) {
  return ascii::is_space(line.front()) ? !first : line.find(':') != ascii::npos;
}

}  // namespace

HeadCheck check_waiting_head(int socket) {
  std::array<char, 8 << 10> buffer;
  const ssize_t size = ::recv(socket, buffer.data(), buffer.size(), MSG_PEEK | MSG_DONTWAIT);
  if (size <= 0) return HeadCheck::nothing_yet;
  std::string_view rest(buffer.data(), size);
  rest = rest.substr(0, rest.rfind('\n') + 1);
  const std::string_view status_line = ascii::take_until(rest, '\n');
  if (!status_line.starts_with("HTTP/1.")) return HeadCheck::passed;
  if (!status_line.starts_with("HTTP/1.1") && !status_line.starts_with("HTTP/1.0")) return HeadCheck::failed;
  for (bool first = true; !rest.empty(); first = false) {
    const std::string_view line = ascii::take_until(rest, '\n');
    if (line.empty() || line == "\r") break;
    if (!is_strict_field(line, first)) return HeadCheck::failed;
  }
  return HeadCheck::passed;
}

}  // namespace seine
