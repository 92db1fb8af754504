#include "server/resp/catalog.hpp"

#include <algorithm>
#include <seine/hash.hpp>

#include "base/append_file.hpp"
#include "base/random.hpp"
#include "storage/codec.hpp"

namespace seine::resp {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view signature = "seine named filters ";
constexpr std::string_view version = "1\n";

std::string checksum_of(std::string_view bytes) {
  const std::uint64_t sum = hash_key(bytes).low;
  return {reinterpret_cast<const char*>(&sum), sizeof sum};
}

NumberedFiles snapshot_files(const fs::path& folder) { return {folder, "0-0-0.filter"}; }

Catalog read_catalog(const fs::path& file) {
  const File::Mapping mapping = File(file).map();
  if (mapping.bytes.starts_with(signature)) {
    std::string_view rest = mapping.bytes.substr(signature.size());
    if (!rest.starts_with(version))
      throw std::runtime_error(file.string() + " is of a newer format. Use a later release of seine.");
    rest.remove_prefix(version.size());
    if (rest.size() >= 8 && rest.starts_with(checksum_of(rest.substr(8))))
      return decode<Catalog>(rest.substr(8));
  }
  refuse_as_lost(file, "is damaged");
}

}  // namespace

Catalog open_catalog(const fs::path& folder) {
  const fs::path file = catalog_file(folder);
  if (fs::exists(file)) return read_catalog(file);
  Catalog catalog{.secret = random_word()};
  const NumberedFiles logs = log_files(folder);
  const auto was_used = [&](Batch first) {
    return first != catalog.log_start || !fs::is_empty(logs.path({first}));
  };
  if (std::ranges::any_of(logs.list(), was_used)) refuse_as_lost(file, "is missing");
  // The log comes first, so that a catalog without one always means a loss.
  const AppendFile first_log(logs.path({catalog.log_start}), 0);
  write_catalog(folder, catalog);
  return catalog;
}

void write_catalog(const fs::path& folder, const Catalog& catalog) {
  const std::string record = encode(catalog);
  replace_file(catalog_file(folder), std::string(signature).append(version) + checksum_of(record) + record);
}

fs::path catalog_file(const fs::path& folder) { return folder / "catalog"; }

fs::path snapshot_file(const fs::path& folder, const FilterRecord& filter, std::size_t part) {
  return snapshot_files(folder).path({filter.id, filter.saved, part});
}

NumberedFiles log_files(const fs::path& folder) { return {folder, "0.log"}; }

std::set<fs::path> list_snapshots(const fs::path& folder, const Catalog& catalog) {
  std::set<fs::path> needed;
  for (const FilterRecord& filter : catalog.filters) {
    for (std::size_t part = 0; part < filter.saved_files; ++part)
      needed.insert(snapshot_file(folder, filter, part));
  }
  return needed;
}

void remove_unneeded(const fs::path& folder, const Catalog& catalog) {
  snapshot_files(folder).remove_all_but(list_snapshots(folder, catalog));
  for (const Batch first : log_files(folder).list()) {
    if (first < catalog.log_start) fs::remove(log_files(folder).path({first}));
  }
}

void refuse_as_lost(const fs::path& file, std::string_view fault) {
  throw std::runtime_error(file.string().append(" ").append(fault) +
                           ". Restore its directory from a backup.");
}

}  // namespace seine::resp
