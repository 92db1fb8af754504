#pragma once

#include <exception>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

namespace seine {

class Store;
struct JarRecord;

// The cookie jars on disk, in a folder that only its owner can enter. docs/internals/storage.md has the
// format. Nothing is made before the first jar is synced.
//
// Safe from any thread, as long as one thread has all of a site. Every failure throws, and once a sync has
// failed, every later one does.
class CookieStore {
 public:
  explicit CookieStore(std::filesystem::path folder);
  ~CookieStore();

  // Without cookies if the site has none.
  JarRecord get(std::string_view site);
  // `get` sees it at once. It is durable after the next `sync`.
  void put(const JarRecord&);
  void sync();

 private:
  using Changes = std::unordered_map<std::string, std::string>;  // by site; empty for a jar to erase

  Store& open();

  const std::filesystem::path folder_;

  std::mutex sync_mutex_;  // taken first
  std::exception_ptr failure_;

  std::mutex mutex_;  // guards all below, and is not held during a read or a commit
  bool exists_;
  std::unique_ptr<Store> store_;
  std::uint64_t seed_ = 0;
  Changes pending_;
  std::size_t pending_bytes_ = 0;
  Changes committing_;  // changes only under both locks
};

}  // namespace seine
