#pragma once

#include <filesystem>
#include <memory>

#include "server/listen_address.hpp"
#include "server/resp/filter_report.hpp"
#include "server/resp/limits.hpp"
#include "server/tls_identity.hpp"

namespace seine {
class Listener;
}

namespace seine::resp {

class FilterStore;
struct Clients;

struct ServerOptions {
  std::filesystem::path folder;  // of the filters alone
  std::string token;             // empty for none
  ServerLimits limits;
  StoreLimits store;
  // Called on any of the server's threads.
  std::function<void(const std::string&)> warn;
};

// The named filters over the Redis protocol. One thread serves all clients, one writes the log, and one
// takes snapshots.
class Server {
 public:
  // Takes the port, or throws std::runtime_error. Clients wait until `serve`.
  explicit Server(const ListenAddress&, std::shared_ptr<const TlsIdentity> = nullptr);
  // Gives the replies that are due a second to leave.
  ~Server();

  // With the port that it got.
  const ListenAddress& address() const { return address_; }

  // Loads the filters, or throws. Once, and before those below.
  void serve(ServerOptions);
  // Any thread may ask.
  StoreReport report() const;
  // Throws what has stopped the server, if anything has: a log that cannot be written, or a file that
  // another program has taken away. Its clients are cut off then, and none was told of a change that is not
  // on the disk.
  void check() const;
  // Looks at every file now, so that a stop does not call kept what has just been deleted.
  void check_files() const;

 private:
  std::unique_ptr<Listener> listener_;  // outlives the store, whose threads post to it
  ListenAddress address_;
  std::unique_ptr<FilterStore> store_;
  std::unique_ptr<Clients> clients_;
};

}  // namespace seine::resp
