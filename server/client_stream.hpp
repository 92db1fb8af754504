#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <functional>
#include <memory>

#include "server/tls_identity.hpp"

namespace seine {

// The bytes to and from one client, with or without TLS, as a stream that Asio and Beast can use. TLS lies
// behind two plain functions, so that it is compiled once. Its handshake comes with the first read.
class ClientStream {
 public:
  using Socket = boost::asio::ip::tcp::socket;
  using executor_type = Socket::executor_type;  // NOLINT(readability-identifier-naming): Asio's name

  // Borrows both. `identity` may be null.
  ClientStream(Socket&, const TlsIdentity* identity);
  ~ClientStream();

  executor_type get_executor() { return socket_.get_executor(); }

  template <class Buffers, class Handler>
  void async_read_some(const Buffers& buffers, Handler&& handler) {
    if (!tls_) return socket_.async_read_some(buffers, std::forward<Handler>(handler));
    read_tls(first_of<boost::asio::mutable_buffer>(buffers), copyable(std::forward<Handler>(handler)));
  }

  template <class Buffers, class Handler>
  void async_write_some(const Buffers& buffers, Handler&& handler) {
    if (!tls_) return socket_.async_write_some(buffers, std::forward<Handler>(handler));
    write_tls(first_of<boost::asio::const_buffer>(buffers), copyable(std::forward<Handler>(handler)));
  }

 private:
  using Done = std::function<void(boost::system::error_code, std::size_t)>;
  struct Tls;

  template <class Buffer>
  static Buffer first_of(const auto& buffers) {
    const auto end = boost::asio::buffer_sequence_end(buffers);
    const auto first = std::find_if(boost::asio::buffer_sequence_begin(buffers), end,
                                    [](Buffer buffer) { return buffer.size() > 0; });
    return first == end ? Buffer() : Buffer(*first);
  }

  template <class Handler>
  static Done copyable(Handler handler) {
    return [shared = std::make_shared<Handler>(std::move(handler))](
               boost::system::error_code error, std::size_t bytes) { (*shared)(error, bytes); };
  }

  void read_tls(boost::asio::mutable_buffer, const Done&);
  void write_tls(boost::asio::const_buffer, Done);

  Socket& socket_;
  std::unique_ptr<Tls> tls_;
};

}  // namespace seine
