#include "crawler/parse/base64.hpp"

#include <openssl/evp.h>

namespace seine {
namespace {

// Both of OpenSSL's functions have this form, and return the length that they have written.
std::string recode(int (*convert)(unsigned char*, const unsigned char*, int), std::string_view from,
                   std::size_t room) {
  std::string to(room, '\0');
  const int length =
      convert(reinterpret_cast<unsigned char*>(to.data()),
              reinterpret_cast<const unsigned char*>(from.data()), static_cast<int>(from.size()));
  to.resize(length < 0 ? 0 : length);
  return to;
}

}  // namespace

std::string to_base64(std::string_view bytes) {
  return recode(EVP_EncodeBlock, bytes, (bytes.size() + 2) / 3 * 4 + 1);
}

std::string from_base64(std::string_view text) {
  std::string bytes = recode(EVP_DecodeBlock, text, text.size());
  // OpenSSL decodes the padding too.
  const std::size_t padding = text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0;
  bytes.resize(bytes.size() - std::min(padding, bytes.size()));
  return bytes;
}

}  // namespace seine
