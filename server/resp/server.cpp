#include "server/resp/server.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <future>

#include "server/resp/client_buffers.hpp"

namespace seine::resp {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;
using asio::ip::tcp;
using boost::system::error_code;
using SteadyClock = std::chrono::steady_clock;

constexpr auto time_to_hang_up = 1s;
constexpr auto between_sweeps = 250ms;

class Connection;
using Connections = std::vector<std::shared_ptr<Connection>>;

// Only the sockets' thread uses it.
struct Clients {
  Service service;
  Connections open;
  Connections awaiting_store;
  std::size_t memory = 0;
  const Connection* last_sender = nullptr;
  std::size_t reads_in_a_row = 0;

  Writer writer_for(const Connection& sender, std::size_t bytes);
  void shed_memory();
};

std::string peer_of(const tcp::socket& socket) {
  error_code ignored;
  const tcp::endpoint peer = socket.remote_endpoint(ignored);
  return ListenAddress{peer.address().to_string(), peer.port()}.authority();
}

// Moves bytes between a socket and a ClientBuffers, reading and writing at the same time.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(tcp::socket socket, Clients& clients)
      : socket_(std::move(socket)), clients_(clients), buffers_(clients.service, peer_of(socket_)) {}

  std::size_t memory() const { return memory_; }
  bool is_trusted() const { return buffers_.is_trusted(); }

  // Does whatever can be done now.
  void advance() {
    if (!socket_.is_open()) return;
    if (buffers_.is_held_up() && !buffers_.awaits_turn()) buffers_.run_requests();
    if (buffers_.awaits_turn() && !std::exchange(awaiting_turn_, true))
      asio::post(socket_.get_executor(), [self = shared_from_this()] { self->take_turn(); });
    buffers_.release(clients_.service.store.durable());
    if (!writing_ && !buffers_.output().empty()) write();
    if (!reading_ && buffers_.wants_input()) read();
    if (buffers_.is_over() && !hanging_up_) hang_up();
    if (buffers_.awaits_store() && !std::exchange(awaiting_store_, true))
      clients_.awaiting_store.push_back(shared_from_this());
    clients_.memory += buffers_.memory() - std::exchange(memory_, buffers_.memory());
    clients_.shed_memory();
  }

  void hear_from_store() {
    awaiting_store_ = false;
    if (!writing_) active_ = SteadyClock::now();
    advance();
  }

  void finish() {
    buffers_.end();
    buffers_.is_at_rest() ? close() : advance();
  }

  bool is_overdue(SteadyClock::time_point now) const {
    const ServerLimits& limits = clients_.service.limits;
    if (hanging_up_) return now - active_ > time_to_hang_up;
    if (!is_trusted()) return now - trusted_ > limits.stalled;
    if (awaiting_store_ && !writing_) return false;
    return now - active_ > (buffers_.is_at_rest() ? limits.idle : limits.stalled);
  }

  void close() {
    const auto keep = shared_from_this();
    error_code ignored;
    socket_.close(ignored);
    clients_.memory -= std::exchange(memory_, 0);
    std::erase(clients_.open, keep);
  }

 private:
  void read() {
    reading_ = true;
    const std::span<char> space = buffers_.input_space();
    socket_.async_read_some(
        asio::buffer(space.data(), space.size()),
        [self = shared_from_this()](error_code error, std::size_t bytes) { self->on_read(error, bytes); });
  }

  void on_read(error_code error, std::size_t bytes) {
    reading_ = false;
    if (!socket_.is_open()) return;
    if (hanging_up_) return error ? close() : read();
    if (error && error != asio::error::eof) return close();
    // A client may shut its side after its last request, and still wants the replies.
    if (error) buffers_.end();
    active_ = SteadyClock::now();
    if (is_trusted()) trusted_ = active_;
    buffers_.received(bytes);
    buffers_.run_requests(clients_.writer_for(*this, bytes));
    advance();
  }

  void take_turn() {
    awaiting_turn_ = false;
    if (!socket_.is_open()) return;
    active_ = SteadyClock::now();
    buffers_.run_requests();
    advance();
  }

  void write() {
    writing_ = true;
    socket_.async_write_some(
        asio::buffer(buffers_.output()),
        [self = shared_from_this()](error_code error, std::size_t bytes) { self->on_written(error, bytes); });
  }

  void on_written(error_code error, std::size_t bytes) {
    writing_ = false;
    if (error) return close();
    active_ = SteadyClock::now();
    buffers_.sent(bytes);
    advance();
  }

  // Closing with bytes unread would reset the connection, and the client might lose its last reply.
  void hang_up() {
    hanging_up_ = true;
    active_ = SteadyClock::now();
    error_code ignored;
    socket_.shutdown(tcp::socket::shutdown_send, ignored);
    if (!reading_) read();
  }

  tcp::socket socket_;
  Clients& clients_;
  ClientBuffers buffers_;
  std::size_t memory_ = 0;  // as counted in `clients_`
  SteadyClock::time_point active_ = SteadyClock::now();
  SteadyClock::time_point trusted_ = active_;  // when it last was, or came
  bool reading_ = false;
  bool writing_ = false;
  bool awaiting_store_ = false;
  bool awaiting_turn_ = false;
  bool hanging_up_ = false;
};

// A client that is alone and sends little at a time leaves this thread nothing to do during a sync.
Writer Clients::writer_for(const Connection& sender, std::size_t bytes) {
  reads_in_a_row = std::exchange(last_sender, &sender) == &sender ? reads_in_a_row + 1 : 0;
  return reads_in_a_row >= 8 && bytes < 32 << 10 ? Writer::caller : Writer::log_thread;
}

void Clients::shed_memory() {
  while (memory > service.limits.buffer_bytes)
    (*std::ranges::max_element(open, {}, &Connection::memory))->close();
}

}  // namespace

struct Server::Port {
  ListenAddress address;
  asio::io_context loop{1};
  tcp::acceptor acceptor{loop};
};

class Server::Listener {
 public:
  Listener(Port& port, ServerOptions options)
      : loop_(port.loop),
        acceptor_(port.acceptor),
        store_(
            options.folder, options.store, [this] { asio::post(loop_, [this] { hear_from_store(); }); },
            std::move(options.warn)),
        clients_{{store_, std::move(options.token), options.limits, port.address.port}} {
    accept();
    sweep();
    running_ = std::async(std::launch::async, [this] { run(); });
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): posting fails only without memory, and then nothing can stop.
  ~Listener() {
    asio::post(loop_, [this] { stop(&Connection::finish); });
    if (running_.wait_for(time_to_hang_up) != std::future_status::ready)
      asio::post(loop_, [this] { stop(&Connection::close); });
    running_.wait();
  }

  StoreReport report() { return store_.report(); }
  void check_files() { store_.check_files(); }
  void check() const {
    if (running_.wait_for(0s) == std::future_status::ready) running_.get();
  }

 private:
  // The loop ends with no connection left in it, since they must not outlive the store.
  void run() {
    try {
      loop_.run();
    } catch (...) {
      failed_ = true;
      stop(&Connection::close);
      loop_.run();
      throw;
    }
  }

  void accept() {
    acceptor_.async_accept([this](error_code error, tcp::socket socket) {
      if (!acceptor_.is_open()) return;
      // When descriptors have run out, accepting again at once would spin. The next sweep does it.
      accepting_ = !error;
      if (error) return;
      admit(std::move(socket));
      accept();
    });
  }

  void admit(tcp::socket socket) {
    error_code ignored;
    if (!make_room()) {
      socket.non_blocking(true, ignored);
      socket.write_some(asio::buffer(std::string_view("-ERR max number of clients reached\r\n")), ignored);
      return;
    }
    socket.set_option(tcp::no_delay(true), ignored);
    const auto connection = std::make_shared<Connection>(std::move(socket), clients_);
    clients_.open.push_back(connection);
    connection->advance();
  }

  // Strangers cannot keep out those who have the token.
  bool make_room() {
    if (clients_.open.size() < clients_.service.limits.connections) return true;
    const auto stranger = std::ranges::find(clients_.open, false, &Connection::is_trusted);
    if (stranger == clients_.open.end()) return false;
    (*stranger)->close();
    return true;
  }

  void hear_from_store() {
    if (failed_) return;
    store_.durable();  // throws if the log has failed
    for (const auto& connection : std::exchange(clients_.awaiting_store, {})) connection->hear_from_store();
  }

  void sweep() {
    if (!acceptor_.is_open() && clients_.open.empty()) return;
    const auto now = SteadyClock::now();
    for (const auto& connection : Connections(clients_.open)) {
      if (connection->is_overdue(now)) connection->close();
    }
    if (acceptor_.is_open() && !std::exchange(accepting_, true)) accept();
    sweeper_.expires_after(between_sweeps);
    sweeper_.async_wait([this](error_code) { sweep(); });
  }

  void stop(void (Connection::*how)()) {
    error_code ignored;
    acceptor_.close(ignored);
    for (const auto& connection : Connections(clients_.open)) (connection.get()->*how)();
    if (clients_.open.empty()) clients_.awaiting_store.clear();
    sweeper_.cancel();
  }

  asio::io_context& loop_;
  tcp::acceptor& acceptor_;
  asio::steady_timer sweeper_{loop_};
  FilterStore store_;
  Clients clients_;
  bool accepting_ = true;
  bool failed_ = false;
  std::shared_future<void> running_;
};

Server::Server(const ListenAddress& address) : port_(std::make_unique<Port>()) {
  try {
    port_->acceptor = {port_->loop, tcp::endpoint(asio::ip::make_address(address.address), address.port)};
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error("cannot listen on " + address.authority() + ": " + error.code().message());
  }
  port_->address = {address.address, port_->acceptor.local_endpoint().port()};
}

Server::~Server() = default;

const ListenAddress& Server::address() const { return port_->address; }

void Server::serve(ServerOptions options) {
  listener_ = std::make_unique<Listener>(*port_, std::move(options));
}

StoreReport Server::report() const { return listener_->report(); }

void Server::check() const { listener_->check(); }

void Server::check_files() const { listener_->check_files(); }

}  // namespace seine::resp
