#include "server/client_stream.hpp"

#include <boost/asio/ssl.hpp>

namespace seine {

namespace ssl = boost::asio::ssl;

struct ClientStream::Tls {
  Tls(Socket& socket, ssl::context& context) : stream(socket, context) {}

  ssl::stream<Socket&> stream;
  bool has_begun = false;
};

ClientStream::ClientStream(Socket& socket, const TlsIdentity* identity)
    : socket_(socket),
      tls_(identity == nullptr ? nullptr : std::make_unique<Tls>(socket, *identity->context)) {}

ClientStream::~ClientStream() = default;

// `done` keeps the connection, and so this, alive.
void ClientStream::read_tls(boost::asio::mutable_buffer buffer, const Done& done) {
  using boost::system::error_code;
  if (!std::exchange(tls_->has_begun, true)) {
    return tls_->stream.async_handshake(ssl::stream_base::server, [this, buffer, done](error_code error) {
      error ? done(error, 0) : read_tls(buffer, done);
    });
  }
  // Both protocols frame their requests, so a client that closes without TLS's farewell has cut none short.
  tls_->stream.async_read_some(buffer, Done([done](error_code error, std::size_t bytes) {
                                 done(error == ssl::error::stream_truncated ? boost::asio::error::eof : error,
                                      bytes);
                               }));
}

void ClientStream::write_tls(boost::asio::const_buffer buffer, Done done) {
  tls_->stream.async_write_some(buffer, std::move(done));
}

}  // namespace seine
