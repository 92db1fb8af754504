// The port of URLFrontier's interface. It accepts the connections, since gRPC has no limit on them, and hands
// them to the module.
#pragma once

#include "server/grpc/module_interface.hpp"
#include "server/listen_address.hpp"

namespace seine {

class Listener;

class GrpcServer {
 public:
  // Loads the module and takes the port, or throws std::runtime_error. Clients need the token unless their
  // address lies in one of the `allowed` networks. If it is empty, this machine's clients need none either.
  GrpcServer(const ListenAddress&, std::shared_ptr<const TlsIdentity>, const std::string& token,
             const std::vector<std::string>& allowed);
  // Cancels the calls that are still open after a second, and waits for them.
  ~GrpcServer();

  // With the port that it got.
  const ListenAddress& address() const { return address_; }
  // Once. Clients wait until then. It borrows the directory.
  void serve(CrawlDirectory&, std::size_t most_connections);

 private:
  bool has_room(std::size_t most_connections);

  const GrpcOptions options_;
  decltype(&seine_new_grpc_service) new_service_;
  std::unique_ptr<Listener> listener_;
  ListenAddress address_;
  std::unique_ptr<GrpcService> service_;
  // The descriptor and the inode of each socket that was handed over. Only the listener's thread uses it.
  std::vector<std::pair<int, std::uint64_t>> connections_;
};

}  // namespace seine
