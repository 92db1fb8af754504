#pragma once

#include <fstream>
#include <string>

#include "frontier/model/fingerprint.hpp"

namespace seine {

// Of the file's bytes, and of whatever `digest` stands for.
inline Key file_digest(const std::string& path, Key digest) {
  std::ifstream file(path, std::ios::binary);
  std::string block(1 << 20, '\0');
  while (file.read(block.data(), static_cast<std::streamsize>(block.size())).gcount() > 0) {
    digest = Fingerprinter(digest.low ^ digest.high)({block.data(), static_cast<std::size_t>(file.gcount())});
  }
  return digest;
}

}  // namespace seine
