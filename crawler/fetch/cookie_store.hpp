#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "base/failure_latch.hpp"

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
  // It never waits for the disk. `get` sees it at once, and it is durable after the next `sync`.
  void put(const JarRecord&);
  void sync();
  // Keeps the memory of what was put bounded.
  void sync_if_full();

 private:
  using Changes = std::unordered_map<std::string, std::string>;  // by site; empty for a jar to erase

  Store& open();

  const std::filesystem::path folder_;

  std::mutex sync_mutex_;  // taken first
  FailureLatch failure_;

  std::mutex opening_;  // guards this block
  std::unique_ptr<Store> store_;
  std::uint64_t seed_ = 0;
  std::atomic<bool> exists_;

  std::mutex mutex_;  // guards this block, and is never held while the store is used
  Changes pending_;
  std::atomic<std::size_t> pending_bytes_ = 0;
  Changes committing_;  // changes only under both locks
};

}  // namespace seine
