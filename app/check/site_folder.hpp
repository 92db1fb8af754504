// A directory of built pages, which a link check crawls as if a web server served it.
#pragma once

#include <filesystem>

#include "crawler/fetch/fetcher.hpp"
#include "frontier/admission/patterns.hpp"

namespace seine {

class SiteFolder {
 public:
  // `base` is the URL at which the directory will be published, as it was typed. It may be empty.
  // Throws UsageError.
  SiteFolder(std::filesystem::path, const std::string& base, const std::vector<std::string>& excludes);

  const std::string& base() const { return base_; }
  // The base, and the URL of each HTML file. Throws UsageError if there is none.
  std::vector<std::string> page_urls() const;

  // Whether the URL is on the base's host. No request for it goes out.
  bool answers_for(UrlView) const;
  // The file that the URL stands for, whether or not it exists. Nothing if it lies outside the directory.
  std::optional<std::filesystem::path> path_of(UrlView) const;

  // As a report names it: by its file's path, if it lies in the directory.
  std::string name_of(const std::string& url) const;
  bool is_excluded(const std::string& url) const { return excludes_.found_in(name_of(url)) != nullptr; }

  // It hands the URLs of other hosts to `network`, and borrows this folder.
  std::unique_ptr<Fetcher> fetcher(std::unique_ptr<Fetcher> network, Fetcher::Done,
                                   std::uint64_t max_body) const;

 private:
  std::filesystem::path root_;
  std::string base_;  // ends with a slash
  Patterns excludes_;
};

}  // namespace seine
