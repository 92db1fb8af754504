#include "server/listener.hpp"

#include <algorithm>

namespace seine {

using namespace std::chrono_literals;
using asio::ip::tcp;
using boost::system::error_code;

ServerConnection::ServerConnection(Listener& listener, Socket socket)
    : listener_(listener), socket_(std::move(socket)), stream_(socket_, listener.identity_.get()) {
  listener_.connections_.push_back(this);
}

void ServerConnection::close() {
  if (!socket_.is_open()) return;
  error_code ignored;
  socket_.close(ignored);
  std::erase(listener_.connections_, this);
  if (listener_.stopping_ && listener_.connections_.empty()) listener_.sweep_.cancel();
}

ListenAddress Listener::bind(const ListenAddress& address) try {
  acceptors_.emplace_back(loop_, tcp::endpoint(asio::ip::make_address(address.address), address.port));
  return {address.address, acceptors_.back().local_endpoint().port()};
} catch (const boost::system::system_error& error) {
  throw std::system_error(error.code(), "cannot listen on " + address.authority());
}

void Listener::start(Accept accept, std::size_t most_connections, std::string_view refusal) {
  accept_ = std::move(accept);
  most_connections_ = most_connections;
  refusal_ = refusal;
  for (std::size_t index = 0; index < acceptors_.size(); ++index) accept_next(index);
  close_overdue();
  running_ = std::async(std::launch::async, [this] { run(); });
}

// NOLINTNEXTLINE(bugprone-exception-escape): posting fails only without memory, and then nothing can stop.
void Listener::stop() noexcept {
  if (!running_.valid()) return;
  asio::post(loop_, [this] { shut_down(&ServerConnection::finish); });
  if (running_.wait_for(grace_period) != std::future_status::ready)
    asio::post(loop_, [this] { shut_down(&ServerConnection::close); });
  running_.wait();
}

void Listener::check() const {
  if (running_.wait_for(0s) == std::future_status::ready) running_.get();
}

// After a failure too, the loop runs until no handler holds a connection.
void Listener::run() {
  std::exception_ptr failure;
  while (!loop_.stopped()) {
    try {
      loop_.run();
    } catch (...) {
      if (!failure) failure = std::current_exception();
      shut_down(&ServerConnection::close);
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void Listener::accept_next(std::size_t index) {
  acceptors_[index].async_accept([this, index](error_code error, tcp::socket socket) {
    if (stopping_) return;
    if (error) {
      // When descriptors have run out, accepting again at once would spin.
      const auto pause = std::make_shared<asio::steady_timer>(loop_, 50ms);
      return pause->async_wait([this, index, pause](error_code) { accept_next(index); });
    }
    if (make_room()) {
      socket.set_option(tcp::no_delay(true), error);
      accept_(std::move(socket), index);
    } else if (!identity_) {
      socket.non_blocking(true, error);
      socket.write_some(asio::buffer(refusal_), error);
    }
    accept_next(index);
  });
}

bool Listener::make_room() {
  if (connections_.size() < most_connections_) return true;
  const auto first = std::ranges::min_element(connections_, {}, &ServerConnection::evictable_since);
  if (first == connections_.end() || (*first)->evictable_since() == ServerConnection::Instant::max())
    return false;
  (*first)->close();
  return true;
}

// Its timer also keeps the loop running for a connection that waits for another thread.
void Listener::close_overdue() {
  const auto now = ServerConnection::now();
  for (ServerConnection* connection : std::vector(connections_)) {
    if (connection->deadline() < now) connection->close();
  }
  if (stopping_ && connections_.empty()) return;
  sweep_.expires_after(250ms);
  sweep_.async_wait([this](error_code) { close_overdue(); });
}

void Listener::shut_down(void (ServerConnection::*how)()) {
  stopping_ = true;
  error_code ignored;
  for (tcp::acceptor& acceptor : acceptors_) acceptor.close(ignored);
  for (ServerConnection* connection : std::vector(connections_)) (connection->*how)();
  sweep_.cancel();
}

}  // namespace seine
