#pragma once

#include <memory>
#include <string>

namespace boost::asio::ssl {
class context;
}

namespace seine {

// The certificate and the key that all of a run's servers present.
struct TlsIdentity {
  // Reads two PEM files, which may be one. Throws UsageError if they are unusable or do not belong together.
  TlsIdentity(const std::string& certificate_file, const std::string& key_file);

  std::string certificates;  // the chain, as PEM
  std::string key;
  std::shared_ptr<boost::asio::ssl::context> context;
};

}  // namespace seine
