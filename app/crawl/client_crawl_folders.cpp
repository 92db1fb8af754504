#include "app/crawl/client_crawl_folders.hpp"

#include <algorithm>

#include "base/ascii.hpp"
#include "frontier/url/percent.hpp"

namespace seine {
namespace {

constexpr std::size_t longest_crawl_id = 80;

std::string folder_name_of(std::string_view id) {
  std::string name;
  for (const char c : id) {
    if (ascii::is_letter(c) || ascii::is_digit(c) || c == '-' || c == '_' || (c == '.' && !name.empty())) {
      name += c;
    } else {
      percent::append_escape(c, name);
    }
  }
  return name;
}

}  // namespace

CrawlFolder client_crawl_folder(const CrawlFolder& server, std::string_view id) {
  if (id.empty() || id.size() > longest_crawl_id)
    throw std::invalid_argument("a crawl ID must have from 1 to 80 bytes");
  return {server.client_crawls() / folder_name_of(id)};
}

std::vector<std::string> client_crawl_ids(const CrawlFolder& server) {
  std::vector<std::string> ids;
  if (!std::filesystem::is_directory(server.client_crawls())) return ids;
  for (const auto& entry : std::filesystem::directory_iterator(server.client_crawls())) {
    const std::string name = entry.path().filename();
    std::string id = percent::decode(name);
    if (folder_name_of(id) == name && id.size() <= longest_crawl_id &&
        exists(CrawlFolder{entry.path()}.state()))
      ids.push_back(std::move(id));
  }
  std::sort(ids.begin(), ids.end());
  return ids;
}

}  // namespace seine
