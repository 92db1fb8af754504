#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "frontier/url/url_view.hpp"

namespace seine {

// "example.org/docs/index.html" for "https://example.org/docs/". No part of it is empty, "." or "..".
std::filesystem::path page_path(UrlView, bool html);

// A folder of pages, named after their URLs. It starts empty and never replaces a file, so it holds no
// link that could lead elsewhere.
class PageFolder {
 public:
  // Throws UsageError if the folder has anything in it.
  explicit PageFolder(std::filesystem::path);

  // Returns the file's path in the folder. Where `page_path` is taken or too long, that is "_/" and a number.
  std::string add(UrlView, bool html, std::string_view body);

 private:
  bool create(const std::filesystem::path& relative, std::string_view body) const;

  std::filesystem::path root_;
  std::uint64_t numbered_ = 0;
};

}  // namespace seine
