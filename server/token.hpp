#pragma once

#include <openssl/crypto.h>

#include <string_view>

namespace seine {

// Whether a client has given the --token, in a time that does not tell how much of it was right.
inline bool is_token(std::string_view given, std::string_view token) {
  return given.size() == token.size() && CRYPTO_memcmp(given.data(), token.data(), token.size()) == 0;
}

}  // namespace seine
