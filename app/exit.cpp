#include "app/exit.hpp"

#include <filesystem>

#include "base/quantities.hpp"
#include "crawler/warc/archive.hpp"
#include "storage/rocks_store.hpp"

namespace seine {

Failure failure_of(const std::exception& error) {
  if (dynamic_cast<const UsageError*>(&error) != nullptr) return {ExitStatus::usage_error, error.what()};
  const auto with_advice = [&](const std::string& advice) {
    return Failure{ExitStatus::failed, printable(error.what() + (". " + advice))};
  };
  if (const auto* damage = dynamic_cast<const DamagedStore*>(&error)) {
    const std::filesystem::path parent = damage->folder.parent_path();
    if (damage->folder.filename() == "state")
      return with_advice("To rebuild it from the archive and the log, run: seine repair " + parent.string());
    if (damage->folder.filename() == "cookies")
      return with_advice("To recover the remaining cookies, run: seine repair " +
                         parent.parent_path().string());
  }
  if (dynamic_cast<const ArchiveDeleted*>(&error) != nullptr)
    return with_advice(
        "Restore it if you can, or run `seine forget DIR --missing` to fetch its pages again.");
  // The library's own words name its function, and not what the user gave.
  if (const auto* fault = dynamic_cast<const std::filesystem::filesystem_error*>(&error);
      fault != nullptr && !fault->path1().empty()) {
    return {ExitStatus::failed,
            "cannot use " + printable(fault->path1().string()) + ": " + fault->code().message()};
  }
  return {ExitStatus::failed, error.what()};
}

}  // namespace seine
