#pragma once

#include <filesystem>
#include <memory>
#include <stdexcept>

#include "storage/store.hpp"

namespace rocksdb {
class Env;
}

namespace seine {

// The store has lost commits, or fails its checksums. The message gives the cause.
struct DamagedStore : std::runtime_error {
  DamagedStore(const std::filesystem::path& its_folder, const std::string& cause)
      : std::runtime_error("the store in " + its_folder.string() + " is damaged: " + cause),
        folder(its_folder) {}
  std::filesystem::path folder;
};

// Commits wait in memory until they take so much. As much again may be on its way into the tables.
constexpr std::size_t usual_pending_bytes = 32 << 20;

// Opens or creates the store in `folder`, as its only writer. `env` stands in for the file system.
// Once a read or a write has failed, every commit fails. When it closes, it leaves its log empty.
std::unique_ptr<Store> open_rocks_store(const std::filesystem::path& folder, rocksdb::Env* env = nullptr,
                                        std::size_t most_pending_bytes = usual_pending_bytes);

// Opens the store as of its last commit, also beside a writer. It writes nothing.
std::unique_ptr<const Store> read_rocks_store(const std::filesystem::path& folder);

bool has_rocks_store(const std::filesystem::path& folder);

// A store that is being repaired. From its making until `finish`, also across a crash, nothing else opens it.
class StoreRepair {
 public:
  // Keeps a store that is sound, however many commits it has lost. One that is not is moved to
  // `damaged_folder`, and a new one takes its place.
  explicit StoreRepair(std::filesystem::path folder);

  Store& store() { return *store_; }
  // What was wrong with the store that was moved away. Empty if none was.
  const std::string& damage() const { return damage_; }
  std::filesystem::path damaged_folder() const { return folder_ / "damaged"; }
  // The store that this repair or an earlier one has moved away, as far as it opens. Any read may throw.
  std::unique_ptr<const Store> open_damaged() const;

  // Closes the store, and lets others open it again.
  void finish();

 private:
  std::filesystem::path folder_;
  std::unique_ptr<Store> store_;
  std::string damage_;
};

}  // namespace seine
