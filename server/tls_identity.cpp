#include "server/tls_identity.hpp"

#include <boost/asio/ssl/context.hpp>
#include <fstream>

#include "base/quantities.hpp"
#include "base/usage_error.hpp"

namespace seine {
namespace {

std::string read_pem(const std::string& flag, const std::string& path) {
  constexpr std::size_t longest = 1 << 20;
  std::ifstream file(path, std::ios::binary);
  std::string text(longest, '\0');
  text.resize(file.read(text.data(), longest).gcount());
  if (!file.eof())
    throw UsageError(flag + ": cannot read " + printable(path) + ", or it is larger than 1 MiB");
  return text;
}

}  // namespace

TlsIdentity::TlsIdentity(const std::string& certificate_file, const std::string& key_file)
    : certificates(read_pem("--tls-cert", certificate_file)),
      key(read_pem("--tls-key", key_file)),
      context(std::make_shared<boost::asio::ssl::context>(boost::asio::ssl::context::tls_server)) {
  SSL_CTX_set_min_proto_version(context->native_handle(), TLS1_2_VERSION);
  // Otherwise OpenSSL would ask for a password on the terminal.
  context->set_password_callback([](std::size_t, auto) { return std::string(); });
  boost::system::error_code error;
  if (context->use_certificate_chain(boost::asio::buffer(certificates), error); error)
    throw UsageError("--tls-cert: " + printable(certificate_file) +
                     " has no usable certificate in PEM format");
  context->use_private_key(boost::asio::buffer(key), boost::asio::ssl::context::pem, error);
  if (error || SSL_CTX_check_private_key(context->native_handle()) != 1) {
    throw UsageError("--tls-key: " + printable(key_file) +
                     " must have the certificate's private key, in PEM format and without a password");
  }
}

}  // namespace seine
