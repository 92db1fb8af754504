#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontier/url/url_view.hpp"

namespace seine {

// URLs, hosts and domains that are never to be fetched, from lists of any size (docs/guides/blocklists.md).
//
// A filter in memory, of 12 bits an entry, clears nearly every URL. Each of its "maybe"s is
// confirmed in a file of the entries' 128-bit hashes, so that nothing is blocked wrongly.
// Any thread may call the methods.
class Blocklist {
 public:
  struct BadLine {
    const std::filesystem::path& list;
    std::uint64_t number;   // from 1
    std::string_view text;  // as the list has it, cut to 200 bytes: not fit for a terminal as it is
    std::string_view fault;
  };

  // Called only while the index is being built. Either may be empty, and may throw to end the build.
  struct Handlers {
    std::function<void(const BadLine&)> bad_line;
    // About once in a million lines while the lists are read, and as often while they are sorted.
    std::function<void(std::uint64_t lines_read)> progress;
  };

  // Uses the index in `index_folder` if it is whole and the lists' bytes are those that it was built from,
  // and builds it otherwise. The folder is made if need be, and is for one process at a time.
  // Throws std::invalid_argument for a list that has only bad lines. Throws std::runtime_error, naming the
  // file, for one that cannot be read, and for an index that cannot be written.
  Blocklist(const std::vector<std::filesystem::path>& lists, const std::filesystem::path& index_folder,
            const Handlers& handlers = {});
  Blocklist(const Blocklist&) = delete;
  Blocklist& operator=(const Blocklist&) = delete;
  ~Blocklist();

  // Allocates nothing. Throws std::system_error if the disk fails.
  bool blocks(UrlView url) const;
  // The narrowest such entry, in canonical spelling: a URL, "example.org" or "example.org:8080".
  std::optional<std::string> entry_that_blocks(UrlView url) const;

  // Distinct ones. A URL that is listed without a scheme is two.
  std::uint64_t entries() const;
  // Changes when the lists do.
  std::uint64_t digest() const;
  // Whether the lists did not have to be parsed.
  bool reused() const;

 private:
  struct Index;
  std::unique_ptr<const Index> index_;
};

}  // namespace seine
