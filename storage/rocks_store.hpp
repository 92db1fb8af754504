#pragma once

#include <filesystem>
#include <memory>

#include "storage/store.hpp"

namespace rocksdb {
class Env;
}

namespace seine {

// Opens or creates the store in `folder`, as its only writer. `env` stands in for the file system.
std::unique_ptr<Store> open_rocks_store(const std::filesystem::path& folder, rocksdb::Env* env = nullptr);

// Opens the store as of its last commit, also beside a writer. It writes nothing.
std::unique_ptr<const Store> read_rocks_store(const std::filesystem::path& folder);

bool has_rocks_store(const std::filesystem::path& folder);

}  // namespace seine
