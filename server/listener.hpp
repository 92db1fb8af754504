// The part that all servers share: the ports, the thread for their sockets, the limit on connections,
// timeouts, and stopping. It includes Asio, so only the servers' own sources include it.
#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <deque>
#include <future>

#include "server/client_stream.hpp"
#include "server/listen_address.hpp"

namespace seine {

namespace asio = boost::asio;

class Listener;

// One client. The handlers of its pending operations own it, and only the listener's thread touches it.
class ServerConnection {
 public:
  using Socket = asio::ip::tcp::socket;
  using Instant = std::chrono::steady_clock::time_point;
  static Instant now() { return std::chrono::steady_clock::now(); }

  ServerConnection(Listener&, Socket);
  ServerConnection(const ServerConnection&) = delete;
  ServerConnection& operator=(const ServerConnection&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): cancelling a timer does not fail.
  virtual ~ServerConnection() { ServerConnection::close(); }

  // Its pending operations then fail. Safe to repeat.
  virtual void close();
  // The server is stopping. A reply that is due may still be sent.
  virtual void finish() { close(); }
  // It is closed up to a quarter of a second after this.
  virtual Instant deadline() const { return Instant::max(); }
  // At the limit on connections, the earliest is closed for a new one. The maximum means never.
  virtual Instant evictable_since() const { return Instant::max(); }

 protected:
  Listener& listener_;
  Socket socket_;
  ClientStream stream_;  // on that socket
};

class Listener {
 public:
  // Makes a ServerConnection and starts it. `index` counts the calls of `bind` from 0.
  using Accept = std::function<void(ServerConnection::Socket, std::size_t index)>;
  // How long replies may take to leave when a server stops.
  static constexpr std::chrono::seconds grace_period{1};

  // With an identity, every client has to speak TLS.
  explicit Listener(std::shared_ptr<const TlsIdentity> identity = nullptr) : identity_(std::move(identity)) {}

  // Returns the address with the port that it got, or throws std::system_error. Clients wait until `start`.
  ListenAddress bind(const ListenAddress&);
  // Once. A client for which there is no room is sent `refusal`.
  void start(Accept, std::size_t most_connections = SIZE_MAX, std::string_view refusal = {});
  // Returns when no handler is left. Call it before anything that the connections use is destroyed.
  void stop() noexcept;  // NOLINT(bugprone-exception-escape): see its definition
  // Throws what a handler has thrown, if one has. That closes the ports and all connections.
  void check() const;
  asio::io_context& loop() { return loop_; }

  // These two are for the listener's thread.
  bool is_stopping() const { return stopping_; }
  // The open ones, oldest first.
  const std::vector<ServerConnection*>& connections() const { return connections_; }

 private:
  friend class ServerConnection;

  void run();
  void accept_next(std::size_t index);
  bool make_room();
  void close_overdue();
  void shut_down(void (ServerConnection::*how)());

  const std::shared_ptr<const TlsIdentity> identity_;
  asio::io_context loop_{1};
  std::deque<asio::ip::tcp::acceptor> acceptors_;
  asio::steady_timer sweep_{loop_};
  Accept accept_;
  std::size_t most_connections_ = 0;
  std::string_view refusal_;
  std::vector<ServerConnection*> connections_;
  bool stopping_ = false;
  std::shared_future<void> running_;
};

}  // namespace seine
