#include "storage/redis/tls_session.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "base/ip_address.hpp"
#include "storage/store.hpp"

namespace seine {

RedisTlsSession::RedisTlsSession(int socket, const RedisServer& server, const RedisAddress& login)
    : name_("Redis at " + server.text()), ssl_(nullptr, SSL_free) {
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> owned(SSL_CTX_new(TLS_client_method()),
                                                                SSL_CTX_free);
  SSL_CTX* context = owned.get();
  if (context == nullptr) throw std::bad_alloc();
  const auto require = [](int result, const std::string& file) {
    if (result != 1)
      throw std::runtime_error("cannot use " + file + " for TLS to Redis. It must be a readable PEM file");
  };
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  if (login.ca_file.empty()) {
    SSL_CTX_set_default_verify_paths(context);
  } else {
    require(SSL_CTX_load_verify_file(context, login.ca_file.c_str()), login.ca_file);
  }
  if (const std::string& certificate = login.certificate_file; !certificate.empty()) {
    const std::string& key = login.key_file.empty() ? certificate : login.key_file;
    require(SSL_CTX_use_certificate_chain_file(context, certificate.c_str()), certificate);
    require(SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM), key);
  }

  ssl_.reset(SSL_new(context));
  if (!ssl_ || SSL_set_fd(ssl_.get(), socket) != 1 || SSL_set1_host(ssl_.get(), server.host.c_str()) != 1)
    throw std::runtime_error("cannot set up TLS to " + name_);
  if (!IpAddress::parse(server.host)) SSL_set_tlsext_host_name(ssl_.get(), server.host.c_str());
  ERR_clear_error();
  if (SSL_connect(ssl_.get()) != 1) fail();
}

void RedisTlsSession::write(std::string_view bytes) {
  ERR_clear_error();
  std::size_t written = 0;
  if (!bytes.empty() && SSL_write_ex(ssl_.get(), bytes.data(), bytes.size(), &written) != 1) fail();
}

std::size_t RedisTlsSession::read_some(std::span<char> into) {
  ERR_clear_error();
  std::size_t size = 0;
  if (SSL_read_ex(ssl_.get(), into.data(), into.size(), &size) != 1) fail();
  return size;
}

void RedisTlsSession::fail() const {
  if (const long verdict = SSL_get_verify_result(ssl_.get()); verdict != X509_V_OK) {
    throw std::runtime_error("the certificate of " + name_ +
                             " is not trusted: " + X509_verify_cert_error_string(verdict) +
                             ". To trust its issuer, add ?ssl_ca_certs=FILE to the URL");
  }
  const int reason = ERR_GET_REASON(ERR_peek_error());
  if (reason == SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED || reason == SSL_R_TLSV1_ALERT_UNKNOWN_CA) {
    throw std::runtime_error(name_ +
                             " requires a client certificate that it trusts. Add ssl_certfile=FILE and "
                             "ssl_keyfile=FILE to the URL's query");
  }
  // The alert is lost if the server resets the connection before it is read.
  const bool is_anonymous = SSL_get_certificate(ssl_.get()) == nullptr;
  throw StoreUnavailable(name_ + " is not responding over TLS" +
                         (is_anonymous ? ", or requires a client certificate" : ""));
}

}  // namespace seine
