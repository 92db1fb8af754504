#include "server/resp/server.hpp"

#include "server/listener.hpp"
#include "server/resp/client_buffers.hpp"

namespace seine::resp {
namespace {

using namespace std::chrono_literals;
using asio::ip::tcp;
using boost::system::error_code;

constexpr auto time_to_hang_up = 1s;

class Connection;

}  // namespace

// Only the listener's thread uses it.
struct Clients {
  Listener& listener;
  Service service;
  std::size_t memory = 0;
  const Connection* last_sender = nullptr;
  std::size_t reads_in_a_row = 0;
  std::vector<std::shared_ptr<Connection>> awaiting_store;

  Writer writer_for(const Connection& sender, std::size_t bytes);
  void shed_memory() const;
  void on_store_progress();
};

namespace {

std::string peer_of(const tcp::socket& socket) {
  error_code ignored;
  const tcp::endpoint peer = socket.remote_endpoint(ignored);
  return ListenAddress{peer.address().to_string(), peer.port()}.authority();
}

// Moves bytes between a socket and a ClientBuffers, reading and writing at the same time.
class Connection final : public ServerConnection, public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, Clients& clients)
      : ServerConnection(clients.listener, std::move(socket)),
        clients_(clients),
        buffers_(clients.service, peer_of(socket_)) {}
  ~Connection() override { close(); }

  std::size_t memory() const { return memory_; }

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

  void on_store_progress() {
    awaiting_store_ = false;
    if (!writing_) active_ = now();
    advance();
  }

  void finish() override {
    buffers_.end();
    buffers_.is_at_rest() ? close() : advance();
  }

  Instant deadline() const override {
    const ServerLimits& limits = clients_.service.limits;
    if (hanging_up_) return active_ + time_to_hang_up;
    if (!buffers_.is_authenticated()) return authenticated_ + limits.stalled;
    if (awaiting_store_ && !writing_) return Instant::max();
    return active_ + (buffers_.is_at_rest() ? limits.idle : limits.stalled);
  }

  // Clients without the token cannot keep out those who have it.
  Instant evictable_since() const override {
    return buffers_.is_authenticated() ? Instant::max() : authenticated_;
  }

  void close() override {
    ServerConnection::close();
    clients_.memory -= std::exchange(memory_, 0);
  }

 private:
  void read() {
    reading_ = true;
    const std::span<char> space = buffers_.input_space();
    stream_.async_read_some(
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
    active_ = now();
    if (buffers_.is_authenticated()) authenticated_ = active_;
    buffers_.received(bytes);
    buffers_.run_requests(clients_.writer_for(*this, bytes));
    advance();
  }

  void take_turn() {
    awaiting_turn_ = false;
    if (!socket_.is_open()) return;
    active_ = now();
    buffers_.run_requests();
    advance();
  }

  void write() {
    writing_ = true;
    stream_.async_write_some(
        asio::buffer(buffers_.output()),
        [self = shared_from_this()](error_code error, std::size_t bytes) { self->on_written(error, bytes); });
  }

  void on_written(error_code error, std::size_t bytes) {
    writing_ = false;
    if (error) return close();
    active_ = now();
    buffers_.sent(bytes);
    advance();
  }

  // Closing with bytes unread would reset the connection, and the client might lose its last reply.
  void hang_up() {
    hanging_up_ = true;
    active_ = now();
    error_code ignored;
    socket_.shutdown(tcp::socket::shutdown_send, ignored);
    if (!reading_) read();
  }

  Clients& clients_;
  ClientBuffers buffers_;
  std::size_t memory_ = 0;  // as counted in `clients_`
  Instant active_ = now();
  Instant authenticated_ = active_;  // when it last was, or came
  bool reading_ = false;
  bool writing_ = false;
  bool awaiting_store_ = false;
  bool awaiting_turn_ = false;
  bool hanging_up_ = false;
};

}  // namespace

// A client that is alone and sends little at a time leaves this thread nothing to do during a sync.
Writer Clients::writer_for(const Connection& sender, std::size_t bytes) {
  reads_in_a_row = std::exchange(last_sender, &sender) == &sender ? reads_in_a_row + 1 : 0;
  return reads_in_a_row >= 8 && bytes < 32 << 10 ? Writer::caller : Writer::log_thread;
}

void Clients::shed_memory() const {
  const auto memory_of = [](ServerConnection* open) { return static_cast<Connection*>(open)->memory(); };
  while (memory > service.limits.buffer_bytes)
    std::ranges::max(listener.connections(), {}, memory_of)->close();
}

void Clients::on_store_progress() {
  service.store.durable();  // throws if the log has failed
  for (const auto& connection : std::exchange(awaiting_store, {})) connection->on_store_progress();
}

Server::Server(const ListenAddress& address, std::shared_ptr<const TlsIdentity> tls)
    : listener_(std::make_unique<Listener>(std::move(tls))), address_(listener_->bind(address)) {}

Server::~Server() { listener_->stop(); }

void Server::serve(ServerOptions options) {
  const auto progress = [this, &loop = listener_->loop()] {
    asio::post(loop, [this] { clients_->on_store_progress(); });
  };
  store_ = std::make_unique<FilterStore>(options.folder, options.store, progress, std::move(options.warn));
  // NOLINTNEXTLINE(modernize-make-unique): Clang 14 cannot make an aggregate with that.
  clients_.reset(new Clients{*listener_, {*store_, std::move(options.token), options.limits, address_.port}});
  const auto accept = [this](tcp::socket socket, std::size_t) {
    std::make_shared<Connection>(std::move(socket), *clients_)->advance();
  };
  listener_->start(accept, options.limits.connections, "-ERR max number of clients reached\r\n");
}

StoreReport Server::report() const { return store_->report(); }

void Server::check() const { listener_->check(); }

void Server::check_files() const { store_->check_files(); }

}  // namespace seine::resp
