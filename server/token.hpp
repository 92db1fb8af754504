#pragma once

#include <openssl/crypto.h>

#include <string_view>

#include "base/ascii.hpp"

namespace seine {

// Whether a client has given the --token, in a time that does not tell how much of it was right.
inline bool is_token(std::string_view given, std::string_view token) {
  return given.size() == token.size() && CRYPTO_memcmp(given.data(), token.data(), token.size()) == 0;
}

// The same for the value of an Authorization header.
inline bool has_bearer_token(std::string_view authorization, std::string_view token) {
  return ascii::same(ascii::take_until(authorization, ' '), "Bearer") &&
         is_token(ascii::trim(authorization), token);
}

}  // namespace seine
