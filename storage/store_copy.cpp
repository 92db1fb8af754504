#include "storage/store_copy.hpp"

#include "storage/rocks_store.hpp"

namespace seine {

void copy_store(const Store& source, const std::filesystem::path& folder) {
  constexpr std::size_t bytes_per_commit = 16 << 20;
  const std::unique_ptr<Store> copy = open_rocks_store(folder);
  const std::optional<std::string> manifest = source.manifest();
  if (!manifest) return;
  Batch batch;
  std::size_t bytes = 0;
  for (std::size_t number = 0; number < table_count; ++number) {
    const auto table = static_cast<Table>(number);
    source.scan(table, [&](Key key, std::string_view value) {
      batch[table].emplace(key, value);
      if ((bytes += sizeof(Batch::Changes::value_type) + value.size()) < bytes_per_commit) return;
      copy->commit(std::exchange(batch, {}), *manifest);
      bytes = 0;
    });
  }
  copy->commit(batch, *manifest);
}

}  // namespace seine
