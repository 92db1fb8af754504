// The files of `export --pages`, whose links lead to one another.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "app/export/archived_pages.hpp"
#include "app/export/page_folder.hpp"

namespace seine {

class OfflineCopy {
 public:
  // `is_chosen` tells which URLs will be given to `add`.
  OfflineCopy(const std::string& folder, bool keeps_links, const UrlRecords&, ArchivedPages&,
              ArchivedPages::Choose is_chosen);

  // Returns the file's path in the folder, which is empty if the page cannot be read. For one thread.
  std::string add(Key, const UrlRecord&);
  // After the last `add`, since only then is every name known.
  void rewrite_links();

 private:
  std::string_view extension_for(const UrlRecord&) const;
  std::filesystem::path file_of(Key, const UrlRecord&) const;
  void rewrite(const ArchivedPage&) const;

  PageFolder folder_;
  bool keeps_links_;
  const UrlRecords& records_;
  ArchivedPages& pages_;
  ArchivedPages::Choose is_chosen_;
  // The pages that are not where their URL would put them. The path is empty if there is no file.
  boost::unordered_flat_map<Key, std::string> exceptions_;
};

}  // namespace seine
