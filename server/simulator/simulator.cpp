#include "server/simulator/simulator.hpp"

#include <atomic>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <csignal>
#include <fstream>
#include <iomanip>

#include "base/open_files.hpp"
#include "server/listener.hpp"

namespace seine {

// What all connections share. Only the listener's thread touches the log.
struct SimulatorService {
  std::optional<SimulatedSite> site;
  std::ofstream log;
  std::atomic<std::uint64_t> requests{0};
  std::unique_ptr<Listener> listener;
};

namespace {

namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

double seconds(ServerConnection::Instant time) {
  return std::chrono::duration<double>(time.time_since_epoch()).count();
}

class Connection final : public ServerConnection, public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, Listener& listener, SimulatorService& service, std::uint32_t host)
      : ServerConnection(listener, std::move(socket)),
        timer_(listener.loop()),
        service_(service),
        host_(host) {}

  void close() override {
    ServerConnection::close();
    timer_.cancel();
  }

  void read() {
    request_ = {};
    http::async_read(socket_, buffer_, request_, [self = shared_from_this()](error_code error, std::size_t) {
      if (!error && self->socket_.is_open()) self->wait();
    });
  }

 private:
  void wait() {
    arrival_ = now();
    const auto latency = service_.site->latency(host_);
    if (latency.count() == 0) return answer();
    timer_.expires_after(latency);
    timer_.async_wait([self = shared_from_this()](error_code error) {
      if (!error) self->answer();
    });
  }

  void answer() {
    const std::string_view target(request_.target().data(), request_.target().size());
    reply_ = service_.site->get(host_, target);
    write_head();
    if (request_.method() == http::verb::head) reply_.body.clear();

    // Recorded before it is sent, so that whoever holds a reply finds it in the log and in the count.
    service_.requests.fetch_add(1);
    if (service_.log.is_open()) {
      service_.log << seconds(arrival_) << '\t' << seconds(now()) << '\t' << service_.site->authority(host_)
                   << '\t' << target << '\t' << reply_.status << std::endl;
    }
    asio::async_write(socket_, std::array{asio::buffer(head_), asio::buffer(reply_.body)},
                      [self = shared_from_this()](error_code error, std::size_t) {
                        if (!error && self->request_.keep_alive()) self->read();
                      });
  }

  void write_head() {
    const auto reason = http::obsolete_reason(http::int_to_status(reply_.status));
    head_.assign("HTTP/1.1 ").append(std::to_string(reply_.status)).append(" ");
    head_.append(reason.data(), reason.size());
    head_.append("\r\nContent-Type: ").append(reply_.type);
    head_.append("\r\nContent-Length: ").append(std::to_string(reply_.body.size()));
    if (!reply_.location.empty()) head_.append("\r\nLocation: ").append(reply_.location);
    head_.append("\r\nConnection: ")
        .append(request_.keep_alive() ? "keep-alive" : "close")
        .append("\r\n\r\n");
  }

  asio::steady_timer timer_;
  SimulatorService& service_;
  std::uint32_t host_;
  boost::beast::flat_buffer buffer_;
  http::request<http::empty_body> request_;
  Instant arrival_;
  SimulatedSite::Reply reply_;
  std::string head_;
};

// The first host chooses the port. Where another finds it taken, they all start again.
std::uint16_t bind_hosts(std::unique_ptr<Listener>& listener, const SimulatedWebOptions& options) {
  for (int tries_left = options.port == 0 ? 10 : 0;; --tries_left) {
    listener = std::make_unique<Listener>();
    std::uint16_t port = options.port;
    try {
      for (std::uint32_t host = 0; host < options.hosts; ++host)
        port = listener->bind({SimulatedSite::address(host), port}).port;
      return port;
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::address_in_use || tries_left == 0) throw;
    }
  }
}

// Signals are the business of the program that holds the simulator.
void block_signals() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
}

}  // namespace

SimulatedWeb::SimulatedWeb(SimulatedWebOptions options) : service_(std::make_unique<SimulatorService>()) {
  service_->site.emplace(options);  // refuses bad options before anything is opened
  raise_open_file_limit();
  port_ = options.port = bind_hosts(service_->listener, options);
  const SimulatedSite& site = service_->site.emplace(options);
  for (std::uint32_t host = 0; host < options.hosts; ++host) seeds_.push_back(site.origin(host) + "/");
  if (options.log) {
    service_->log.open(*options.log);
    if (!service_->log) throw std::runtime_error("cannot write " + options.log->string());
    service_->log << std::fixed << std::setprecision(6);
  }
  Listener& listener = *service_->listener;
  asio::post(listener.loop(), block_signals);
  listener.start([this, &listener](tcp::socket socket, std::size_t host) {
    std::make_shared<Connection>(std::move(socket), listener, *service_, host)->read();
  });
}

SimulatedWeb::~SimulatedWeb() { service_->listener->stop(); }

std::uint64_t SimulatedWeb::requests() const { return service_->requests.load(); }

}  // namespace seine
