// The result of a link check.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace seine {

struct LinkSource {
  std::string page;
  std::uint32_t line = 0;  // 0 if it is not known
  std::string text;

  auto operator<=>(const LinkSource&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct LinkFinding {
  std::string reason;              // in words
  std::string error;               // as a name that scripts can rely on
  std::uint16_t status = 0;        // at the end of its redirects; 0 for none
  std::vector<std::string> chain;  // where its redirects lead, one after another
  std::set<LinkSource> sources;
};

using LinkFindings = std::map<std::string, LinkFinding>;  // by the link's URL

struct LinkReport {
  std::uint64_t pages = 0;
  std::uint64_t links = 0;
  std::uint64_t unchecked_links = 0;  // that the crawl's rules have left out
  std::uint64_t unread_pages = 0;     // of the site, so that their links are not known
  std::uint64_t empty_pages = 0;      // shells that were not rendered, or that stayed empty
  LinkFindings broken;
  LinkFindings uncertain;
  LinkFindings redirects;
  std::set<std::string> sitemap_only;
  std::set<std::set<std::string>> duplicates;
};

}  // namespace seine
