#include "server/resp/catalog.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <fstream>
#include <seine/hash.hpp>

#include "base/append_file.hpp"
#include "base/random.hpp"
#include "server/resp/request_parser.hpp"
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

std::optional<Batch> first_batch_of(const fs::path& file) {
  return file.extension() == ".log" ? integer_in(file.stem().string()) : std::nullopt;
}

// Or the draft of one. The folder may have been the user's before, with filter files of their own.
bool is_snapshot(const fs::path& file) {
  static const RE2 name(R"(\d+-\d+-\d+\.filter(\.saving)?)");
  return RE2::FullMatch(file.filename().string(), name);
}

std::string read_whole(const fs::path& path) {
  std::string bytes(fs::file_size(path), '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), static_cast<std::streamsize>(bytes.size())))
    throw std::system_error(errno, std::generic_category(), "cannot read " + path.string());
  return bytes;
}

Catalog read_catalog(const fs::path& file) {
  const std::string bytes = read_whole(file);
  if (bytes.starts_with(signature)) {
    std::string_view rest = std::string_view(bytes).substr(signature.size());
    if (!rest.starts_with(version))
      throw std::runtime_error(file.string() + " is of a newer format: it needs a later release of seine");
    rest.remove_prefix(version.size());
    if (rest.size() >= 8 && rest.starts_with(checksum_of(rest.substr(8))))
      return decode<Catalog>(rest.substr(8));
  }
  throw std::runtime_error(file.string() + " is damaged: restore its folder from a copy");
}

}  // namespace

Catalog open_catalog(const fs::path& folder) {
  const fs::path file = catalog_file(folder);
  if (fs::exists(file)) return read_catalog(file);
  Catalog catalog{.secret = random_word()};
  const auto was_used = [&](Batch first) {
    return first != catalog.log_start || !fs::is_empty(log_file(folder, first));
  };
  if (std::ranges::any_of(list_logs(folder), was_used))
    throw std::runtime_error(file.string() + " is missing: restore its folder from a copy");
  // The log comes first, so that a catalog without one always means a loss.
  AppendFile(log_file(folder, catalog.log_start), 0).sync();
  sync_folder(folder);
  write_catalog(folder, catalog);
  return catalog;
}

void write_catalog(const fs::path& folder, const Catalog& catalog) {
  const std::string record = encode(catalog);
  const fs::path draft = folder / "catalog.new";
  AppendFile file(draft, 0);
  file.append(std::string(signature).append(version) + checksum_of(record) + record);
  file.sync();
  fs::rename(draft, catalog_file(folder));
  sync_folder(folder);
}

fs::path catalog_file(const fs::path& folder) { return folder / "catalog"; }

fs::path snapshot_file(const fs::path& folder, const FilterRecord& filter, std::size_t part) {
  return folder / (std::to_string(filter.id) + '-' + std::to_string(filter.saved) + '-' +
                   std::to_string(part) + ".filter");
}

fs::path log_file(const fs::path& folder, Batch first) { return folder / (std::to_string(first) + ".log"); }

std::vector<Batch> list_logs(const fs::path& folder) {
  std::vector<Batch> firsts;
  for (const fs::path& file : std::vector<fs::path>(fs::directory_iterator(folder), {})) {
    if (const auto first = first_batch_of(file)) firsts.push_back(*first);
  }
  std::ranges::sort(firsts);
  return firsts;
}

std::set<fs::path> list_snapshots(const fs::path& folder, const Catalog& catalog) {
  std::set<fs::path> needed;
  for (const FilterRecord& filter : catalog.filters) {
    for (std::size_t part = 0; part < filter.saved_files; ++part)
      needed.insert(snapshot_file(folder, filter, part));
  }
  return needed;
}

void remove_unneeded(const fs::path& folder, const Catalog& catalog) {
  const std::set<fs::path> needed = list_snapshots(folder, catalog);
  for (const fs::path& file : std::vector<fs::path>(fs::directory_iterator(folder), {})) {
    if (is_snapshot(file) ? !needed.contains(file)
                          : first_batch_of(file).value_or(UINT64_MAX) < catalog.log_start)
      fs::remove(file);
  }
}

}  // namespace seine::resp
