#include "server/token.hpp"

#include <openssl/crypto.h>

namespace seine {

bool is_token(std::string_view given, std::string_view token) {
  return given.size() == token.size() && CRYPTO_memcmp(given.data(), token.data(), token.size()) == 0;
}

}  // namespace seine
