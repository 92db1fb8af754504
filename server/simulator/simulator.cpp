#include "server/simulator/simulator.hpp"

#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <csignal>
#include <fstream>
#include <iomanip>
#include <thread>

#include "base/open_files.hpp"

namespace seine {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using Clock = std::chrono::steady_clock;

// What all connections share. Only the server's thread touches the log.
struct Service {
  std::optional<SimulatedSite> site;
  std::ofstream log;
  std::atomic<std::uint64_t> requests{0};
};

double seconds(Clock::time_point time) {
  return std::chrono::duration<double>(time.time_since_epoch()).count();
}

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(tcp::socket socket, Service& service, std::uint32_t host)
      : socket_(std::move(socket)), timer_(socket_.get_executor()), service_(service), host_(host) {}

  void read() {
    request_ = {};
    http::async_read(socket_, buffer_, request_, [self = shared_from_this()](error_code error, std::size_t) {
      if (!error) self->wait();
    });
  }

 private:
  void wait() {
    arrival_ = Clock::now();
    const auto latency = service_.site->latency(host_);
    if (latency.count() == 0) return answer();
    timer_.expires_after(latency);
    timer_.async_wait([self = shared_from_this()](error_code) { self->answer(); });
  }

  void answer() {
    const std::string_view target(request_.target().data(), request_.target().size());
    reply_ = service_.site->get(host_, target);
    write_head();
    if (request_.method() == http::verb::head) reply_.body.clear();

    // Recorded before it is sent, so that whoever holds a reply finds it in the log and in the count.
    service_.requests.fetch_add(1);
    if (service_.log.is_open()) {
      service_.log << seconds(arrival_) << '\t' << seconds(Clock::now()) << '\t'
                   << service_.site->authority(host_) << '\t' << target << '\t' << reply_.status << std::endl;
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

  tcp::socket socket_;
  asio::steady_timer timer_;
  Service& service_;
  std::uint32_t host_;
  boost::beast::flat_buffer buffer_;
  http::request<http::empty_body> request_;
  Clock::time_point arrival_;
  SimulatedSite::Reply reply_;
  std::string head_;
};

}  // namespace

class SimulatedWeb::Server {
 public:
  explicit Server(SimulatedWebOptions options) {
    service_.site.emplace(options);  // refuses bad options before anything is opened
    raise_open_file_limit();
    listen(options.hosts, options.port);
    options.port = port_;
    service_.site.emplace(options);
    if (options.log) {
      service_.log.open(*options.log);
      if (!service_.log) throw std::runtime_error("cannot write " + options.log->string());
      service_.log << std::fixed << std::setprecision(6);
    }
    for (std::uint32_t host = 0; host < options.hosts; ++host) accept(host);
    thread_ = std::thread([this] {
      // Signals are the business of the program that holds the simulator.
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_BLOCK, &all, nullptr);
      loop_.run();
    });
  }

  ~Server() {
    loop_.stop();
    thread_.join();
  }

  std::vector<std::string> seeds() const {
    std::vector<std::string> roots(acceptors_.size());
    for (std::uint32_t host = 0; host < roots.size(); ++host) roots[host] = service_.site->origin(host) + "/";
    return roots;
  }
  std::uint64_t requests() const { return service_.requests.load(); }
  std::uint16_t port() const { return port_; }

 private:
  // The first host chooses the port. Where another finds it taken, they all start again.
  void listen(std::uint32_t hosts, std::uint16_t wanted_port) {
    int tries_left = wanted_port == 0 ? 10 : 0;
    port_ = wanted_port;
    while (acceptors_.size() < hosts) {
      const std::string address = SimulatedSite::address(static_cast<std::uint32_t>(acceptors_.size()));
      try {
        acceptors_.emplace_back(loop_, tcp::endpoint(asio::ip::make_address_v4(address), port_));
        port_ = acceptors_.back().local_endpoint().port();
      } catch (const boost::system::system_error& failure) {
        if (failure.code() != asio::error::address_in_use || tries_left-- == 0) {
          throw std::runtime_error("the simulated web cannot listen on " + address + ":" +
                                   std::to_string(port_) + ": " + failure.code().message());
        }
        acceptors_.clear();
        port_ = 0;
      }
    }
  }

  void accept(std::uint32_t host) {
    acceptors_[host].async_accept([this, host](error_code error, tcp::socket socket) {
      if (error) return accept_later(host);
      socket.set_option(tcp::no_delay(true), error);
      std::make_shared<Connection>(std::move(socket), service_, host)->read();
      accept(host);
    });
  }

  // When descriptors have run out, accepting again at once would spin.
  void accept_later(std::uint32_t host) {
    auto pause = std::make_shared<asio::steady_timer>(loop_, std::chrono::milliseconds(50));
    pause->async_wait([this, host, pause](error_code) { accept(host); });
  }

  Service service_;
  asio::io_context loop_{1};
  std::vector<tcp::acceptor> acceptors_;
  std::uint16_t port_ = 0;
  std::thread thread_;
};

SimulatedWeb::SimulatedWeb(SimulatedWebOptions options)
    : server_(std::make_unique<Server>(std::move(options))) {}
SimulatedWeb::~SimulatedWeb() = default;

std::vector<std::string> SimulatedWeb::seeds() const { return server_->seeds(); }
std::uint64_t SimulatedWeb::requests() const { return server_->requests(); }
std::uint16_t SimulatedWeb::port() const { return server_->port(); }

}  // namespace seine
