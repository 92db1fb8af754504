// The server for URLFrontier's interface. It lies in a module that is loaded only for --grpc-listen, since
// gRPC takes long to build, and its libraries would slow down the start of every other command.
#pragma once

#include "server/grpc/crawl_directory.hpp"
#include "server/listen_address.hpp"
#include "server/tls_identity.hpp"

namespace seine {

struct GrpcOptions {
  std::string authority;                   // to listen on
  std::shared_ptr<const TlsIdentity> tls;  // may be null
  // Is given gRPC's name for the client, such as "ipv4:192.0.2.1:50000", and its `authorization`.
  std::function<bool(std::string_view peer, std::string_view authorization)> admits;
};

class GrpcServer {
 public:
  // Cancels the calls that are still open after a second, and waits for them.
  virtual ~GrpcServer() = default;

  virtual std::uint16_t port() const = 0;
  // Once. Calls wait until then. It borrows the directory.
  virtual void serve(CrawlDirectory&) = 0;
};

// Takes the port, or throws std::runtime_error. Clients need the token, unless it is empty or their address
// lies in one of the `allowed` networks. With only those networks, other machines are refused.
std::unique_ptr<GrpcServer> start_grpc_server(const ListenAddress&, std::shared_ptr<const TlsIdentity>,
                                              const std::string& token,
                                              const std::vector<std::string>& allowed);

// What the module exports. Null if it cannot take the port.
extern "C" GrpcServer* seine_new_grpc_server(const GrpcOptions&);

}  // namespace seine
