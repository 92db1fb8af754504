// What the program knows of the gRPC module. That is loaded only for --grpc-listen, since gRPC takes long to
// build, and its libraries would slow down the start of every other command.
#pragma once

#include "server/grpc/crawl_directory.hpp"
#include "server/tls_identity.hpp"

namespace seine {

struct GrpcOptions {
  std::shared_ptr<const TlsIdentity> tls;  // may be null
  // Is given gRPC's name for the client, such as "ipv4:192.0.2.1:50000", and its `authorization`.
  std::function<bool(std::string_view peer, std::string_view authorization)> admits;
};

class GrpcService {
 public:
  // Cancels the calls that are still open after a second, and waits for them.
  virtual ~GrpcService() = default;

  // Takes over a client's socket, which must not block, and closes it in the end.
  virtual void take_connection(int socket) = 0;
};

// What the module exports. The service borrows the directory.
extern "C" GrpcService* seine_new_grpc_service(const GrpcOptions&, CrawlDirectory&);

}  // namespace seine
