#include "crawler/fetch/lenient_exchange.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace seine {
namespace {

constexpr int reads_per_turn = 16;  // so that one fast server does not hold the loop

}  // namespace

int LenientExchange::socket() const {
  curl_socket_t socket = socket_.descriptor();
  if (easy_ != nullptr) curl_easy_getinfo(easy_, CURLINFO_ACTIVESOCKET, &socket);
  return socket;
}

CURLcode LenientExchange::read(std::span<char> into, std::size_t& size) const {
  if (easy_ != nullptr) return curl_easy_recv(easy_, into.data(), into.size(), &size);
  const ssize_t count = ::recv(socket_.descriptor(), into.data(), into.size(), MSG_DONTWAIT);
  if (count < 0) return errno == EAGAIN || errno == EINTR ? CURLE_AGAIN : CURLE_RECV_ERROR;
  size = count;
  return CURLE_OK;
}

std::optional<CURLcode> LenientExchange::advance() {
  if (is_sending()) {
    std::size_t sent = 0;
    const CURLcode code = curl_easy_send(easy_, unsent_.data(), unsent_.size(), &sent);
    if (code != CURLE_OK && code != CURLE_AGAIN) return CURLE_SEND_ERROR;
    unsent_.erase(0, sent);
  }
  if (const std::optional<CURLcode> end = is_sending() ? std::nullopt : receive()) return end;
  if (elapsed() >= limits_.whole || since(last_byte_) >= limits_.silence) return CURLE_OPERATION_TIMEDOUT;
  return {};
}

std::optional<CURLcode> LenientExchange::receive() {
  std::array<char, 64 << 10> buffer;
  for (int turn = 0; turn < reads_per_turn; ++turn) {
    std::size_t size = 0;
    const CURLcode code = read(buffer, size);
    if (code == CURLE_AGAIN) break;
    if (code != CURLE_OK) return CURLE_RECV_ERROR;
    if (size == 0) return parser_.may_end() ? CURLE_OK : CURLE_PARTIAL_FILE;
    last_byte_ = SteadyClock::now();
    if (!first_byte_) first_byte_ = elapsed();
    switch (parser_.feed({buffer.data(), size})) {
      case LenientParser::Result::more:
        break;
      case LenientParser::Result::done:
        return CURLE_OK;
      case LenientParser::Result::stopped:
        return CURLE_WRITE_ERROR;
      case LenientParser::Result::malformed:
        return CURLE_WEIRD_SERVER_REPLY;
    }
  }
  return {};
}

}  // namespace seine
