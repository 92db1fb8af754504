#include "server/grpc/grpc_server.hpp"

#include <dlfcn.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/ip_address.hpp"
#include "frontier/url/percent.hpp"
#include "server/listener.hpp"
#include "server/token.hpp"

namespace seine {
namespace {

// grpc_module and program_to_modules
#include "module_paths.inc"

// It lies beside the program in a build directory, and among the libraries once it is installed.
auto load_module() {
  const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const std::filesystem::path beside = folder / grpc_module;
  const std::filesystem::path path = exists(beside) ? beside : folder / program_to_modules / grpc_module;
  if (!exists(path)) {
    throw std::runtime_error(
        "this build of seine has no gRPC. Start it with ./run serve, or build it with -DSEINE_GRPC=ON");
  }
  // It stays loaded, since gRPC's threads may outlast its server.
  void* module = dlopen(path.c_str(), RTLD_NOW);
  void* factory = module == nullptr ? nullptr : dlsym(module, "seine_new_grpc_service");
  if (factory == nullptr) throw std::runtime_error(std::string("cannot load gRPC: ") + dlerror());
  return reinterpret_cast<decltype(&seine_new_grpc_service)>(factory);
}

std::string address_of_peer(std::string_view peer) {
  peer.remove_prefix(peer.find(':') + 1);
  return percent::decode(peer.substr(0, peer.rfind(':')));
}

auto admission(const std::string& token, const std::vector<std::string>& allowed) {
  return [token, allowed](std::string_view peer, std::string_view authorization) {
    if (token.empty() ? names_loopback(address_of_peer(peer)) : has_bearer_token(authorization, token))
      return true;
    const auto client = IpAddress::parse(address_of_peer(peer));
    return client &&
           std::ranges::any_of(allowed, [&](const std::string& network) { return client->is_in(network); });
  };
}

// 0 if the descriptor is closed.
std::uint64_t inode_of(int descriptor) {
  struct stat status {};
  return ::fstat(descriptor, &status) == 0 ? status.st_ino : 0;
}

}  // namespace

GrpcServer::GrpcServer(const ListenAddress& address, std::shared_ptr<const TlsIdentity> tls,
                       const std::string& token, const std::vector<std::string>& allowed)
    : options_{std::move(tls), admission(token, allowed)},
      new_service_(load_module()),
      listener_(std::make_unique<Listener>()),
      address_(listener_->bind(address)) {}

GrpcServer::~GrpcServer() { listener_->stop(); }

void GrpcServer::serve(CrawlDirectory& directory, std::size_t most_connections) {
  service_.reset(new_service_(options_, directory));
  listener_->start([this, most_connections](ServerConnection::Socket socket, std::size_t) {
    if (!has_room(most_connections)) return;
    socket.native_non_blocking(true);
    connections_.emplace_back(socket.native_handle(), inode_of(socket.native_handle()));
    service_->take_connection(socket.release());
  });
}

// gRPC does not tell when it closes one.
bool GrpcServer::has_room(std::size_t most_connections) {
  if (connections_.size() == most_connections)
    std::erase_if(connections_, [](const auto& socket) { return inode_of(socket.first) != socket.second; });
  return connections_.size() < most_connections;
}

}  // namespace seine
