#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace seine::bench {

struct Page {
  std::string path;  // inside the folder
  std::string bytes;
};

// Every .html file below `folder`.
inline std::vector<Page> read_pages(const std::filesystem::path& folder) {
  std::vector<Page> pages;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.path().extension() != ".html" || !entry.is_regular_file()) continue;
    std::ostringstream bytes;
    bytes << std::ifstream(entry.path(), std::ios::binary).rdbuf();
    pages.push_back({entry.path().lexically_relative(folder).string(), bytes.str()});
  }
  if (pages.empty()) throw std::runtime_error("no .html file below " + folder.string());
  return pages;
}

}  // namespace seine::bench
