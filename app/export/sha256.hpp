#pragma once

#include <openssl/evp.h>
#include <spdlog/fmt/ranges.h>

#include <array>
#include <memory>
#include <stdexcept>

namespace seine {

class Sha256 {
 public:
  Sha256() { check(context_ != nullptr ? EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) : 0); }

  Sha256& add(std::string_view bytes) {
    check(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()));
    return *this;
  }
  // "sha256:" and the digest in hexadecimal.
  std::string finish() {
    std::array<unsigned char, 32> digest{};
    check(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr));
    return fmt::format("sha256:{:02x}", fmt::join(digest, ""));
  }

 private:
  static void check(int result) {
    if (result != 1) throw std::runtime_error("OpenSSL cannot compute SHA-256");
  }

  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

}  // namespace seine
