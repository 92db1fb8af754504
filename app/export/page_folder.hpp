#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "frontier/url/url_view.hpp"

namespace seine {

// "example.org/docs/index.html" for "https://example.org/docs/". No part of it is empty, "." or "..".
// It ends with the extension, if one is given. ".md" takes the place of ".html".
std::filesystem::path page_path(UrlView, std::string_view extension);

// A folder of pages, named after their URLs. It starts empty, so it holds no link that could lead elsewhere.
class PageFolder {
 public:
  // Throws UsageError, which names `flag`, if the folder has anything in it.
  PageFolder(const std::string& flag, std::filesystem::path);

  // Returns the file's path in the folder. Where `page_path` is taken or too long, that is "_/" and a number.
  std::string add(UrlView, std::string_view extension, std::string_view body);
  // For a file that `add` has made. Any thread may call it.
  void replace(const std::filesystem::path& relative, std::string_view body) const;

 private:
  bool write(const std::filesystem::path& relative, std::string_view body, const char* mode) const;

  std::filesystem::path root_;
  std::uint64_t numbered_ = 0;
};

}  // namespace seine
