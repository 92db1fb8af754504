#include "app/export/page_folder.hpp"

#include <algorithm>
#include <cstdio>

#include "app/exit.hpp"
#include "base/quantities.hpp"
#include "frontier/url/percent.hpp"

namespace seine {
namespace {

namespace fs = std::filesystem;

// Escapes are decoded, but for those of bytes that a path, a terminal or this escaping gives a meaning.
std::string file_name(std::string_view part) {
  const std::string decoded = percent::decode(part);
  const bool is_printable = printable(decoded) == decoded;
  const std::string name = percent::encode(decoded, [&](char c) {
    return (c & 0x80) != 0 ? is_printable : c >= ' ' && c != '\x7F' && c != '/' && c != '\\' && c != '%';
  });
  return name.empty() || name == "." || name == ".." ? '_' + name : name;
}

}  // namespace

fs::path page_path(UrlView url, std::string_view extension) {
  std::string host(url.authority());
  std::replace(host.begin(), host.end(), ':', '_');
  fs::path path = file_name(host);
  // A route's pages lie in a folder: "/app#/docs/a" becomes "app#/docs/a.html".
  url = url.with_route_in_target();
  std::string_view rest = url.path().substr(1);
  while (rest.find('/') != std::string_view::npos) path /= file_name(ascii::take_until(rest, '/'));

  std::string leaf(rest.empty() ? "index" : rest);
  if (!url.query().empty()) leaf.append("@").append(url.query());
  const bool is_html_name = leaf.ends_with(".html") || leaf.ends_with(".htm");
  if (is_html_name && extension == ".md") leaf.resize(leaf.rfind('.'));
  // It also keeps "/docs" clear of the folder that "/docs/a" needs.
  if (extension == ".html" ? !is_html_name : !leaf.ends_with(extension)) leaf += extension;
  return path / file_name(leaf);
}

PageFolder::PageFolder(const std::string& flag, fs::path root) : root_(std::move(root)) {
  if (fs::exists(root_) && !(fs::is_directory(root_) && fs::is_empty(root_))) {
    throw UsageError(flag + ": " + printable(root_.string()) + " must be a new or empty directory");
  }
  fs::create_directories(root_);
}

std::string PageFolder::add(UrlView url, std::string_view extension, std::string_view body) {
  fs::path path = page_path(url, extension);
  if (write(path, body, "wbx")) return path;
  // "_" may be a host too.
  do {
    path = "_/" + std::to_string(++numbered_).append(extension);
  } while (fs::exists(root_ / path));
  if (!write(path, body, "wbx"))
    throw std::system_error(errno, std::generic_category(), "cannot write " + (root_ / path).string());
  return path;
}

void PageFolder::replace(const fs::path& relative, std::string_view body) const {
  if (!write(relative, body, "wb"))
    throw std::system_error(errno, std::generic_category(),
                            "cannot write " + printable((root_ / relative).string()));
}

bool PageFolder::write(const fs::path& relative, std::string_view body, const char* mode) const {
  const fs::path path = root_ / relative;
  std::error_code shown_by_fopen;
  fs::create_directories(path.parent_path(), shown_by_fopen);
  std::FILE* file = std::fopen(path.c_str(), mode);
  if (file == nullptr) return false;
  const bool written = std::fwrite(body.data(), 1, body.size(), file) == body.size();
  if (std::fclose(file) != 0 || !written) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + printable(path.string()));
  }
  return true;
}

}  // namespace seine
