#include "server/grpc/grpc_server.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "base/ip_address.hpp"
#include "frontier/url/percent.hpp"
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
  void* factory = module == nullptr ? nullptr : dlsym(module, "seine_new_grpc_server");
  if (factory == nullptr) throw std::runtime_error(std::string("cannot load gRPC: ") + dlerror());
  return reinterpret_cast<decltype(&seine_new_grpc_server)>(factory);
}

std::string address_of_peer(std::string_view peer) {
  peer.remove_prefix(peer.find(':') + 1);
  return percent::decode(peer.substr(0, peer.rfind(':')));
}

}  // namespace

std::unique_ptr<GrpcServer> start_grpc_server(const ListenAddress& address,
                                              std::shared_ptr<const TlsIdentity> tls,
                                              const std::string& token,
                                              const std::vector<std::string>& allowed) {
  const auto admits = [token, allowed](std::string_view peer, std::string_view authorization) {
    if (token.empty() ? names_loopback(address_of_peer(peer)) : has_bearer_token(authorization, token))
      return true;
    const auto client = IpAddress::parse(address_of_peer(peer));
    return client &&
           std::ranges::any_of(allowed, [&](const std::string& network) { return client->is_in(network); });
  };
  std::unique_ptr<GrpcServer> server(load_module()({address.authority(), std::move(tls), admits}));
  if (!server)
    throw std::runtime_error("cannot listen on " + address.authority() +
                             ": it is in use, or not an address of this machine");
  return server;
}

}  // namespace seine
